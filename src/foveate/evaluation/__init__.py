"""Scoring recipes and models on photos that they have not seen."""
