"""Theorem 2: when the noise may depend on the state, every estimator pays the mixing time."""
