"""Recipes: what to train, how one is chosen, and the trained model."""
