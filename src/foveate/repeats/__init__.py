"""Finding near-duplicates and repeat shots, which no split may divide."""
