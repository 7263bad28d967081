"""Theorem 4: with a constant step, SGD on a Markov chain settles away from the optimum."""
