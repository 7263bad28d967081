"""Theorem 5: even with independent noise, the variance of SGD grows with the mixing time."""
