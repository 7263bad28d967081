"""Theorems 11 and 12, and Lemmas 20 to 22 and 27: how bias and variance scale with ε."""
