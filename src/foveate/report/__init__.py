"""Pictures and words that show people what a model did."""
