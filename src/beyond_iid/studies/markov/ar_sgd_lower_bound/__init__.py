"""Theorem 6: no constant step frees SGD from the factor 1/ε²."""
