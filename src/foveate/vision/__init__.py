"""Plain array functions: saliency, descriptors and segments."""
