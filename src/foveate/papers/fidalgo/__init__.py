"""Fidalgo et al.: AutoBlur, SARF, the bag of words and ScSPM."""
