"""Theorem 1: no algorithm can learn a direction that the chain has not yet shown."""
