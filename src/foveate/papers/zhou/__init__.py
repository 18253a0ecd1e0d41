"""Zhou et al.: the Attention Region Latent SVM."""
