"""Lemmas 17 to 19: concentration and mixing of the Gaussian AR chain."""
