"""Photos and lists in; per-photo work kept; splits."""
