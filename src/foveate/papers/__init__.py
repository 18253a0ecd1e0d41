"""What the two papers describe, under their own names."""
