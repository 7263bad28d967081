"""Theorem 10: error against samples, for replay and its rivals."""
