"""Theorem A.1, Lemma A.2 and Theorem A.3: the sketch as an estimate of a weighted kernel density."""
