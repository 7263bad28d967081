"""Lemma A.4 and Theorem A.5: the L2-LSH kernel, its spectrum, and what it can approximate."""
