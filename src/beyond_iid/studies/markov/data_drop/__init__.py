"""Theorem 8: SGD on every Kth sample reaches the optimum, at the price of a factor K."""
