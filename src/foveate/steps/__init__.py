"""What a filter, an encoder and a head are."""
