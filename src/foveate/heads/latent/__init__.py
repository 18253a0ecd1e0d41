"""The Attention Region Latent SVM of Zhou et al."""
