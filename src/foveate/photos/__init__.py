"""Finding photos, and decoding them at the size that is needed."""
