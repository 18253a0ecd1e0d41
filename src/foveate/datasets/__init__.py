"""Labelled photos: reading them from folders and lists, grouping and splitting them."""
