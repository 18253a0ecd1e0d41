"""What both papers use: dense SIFT words and mean shift segments."""
