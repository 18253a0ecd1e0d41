"""From photos to a table of features. This needs no labels."""
