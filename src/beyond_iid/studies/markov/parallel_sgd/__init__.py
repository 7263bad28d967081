"""Theorem 9: instances of SGD that take the samples in turn have a variance free of the mixing time."""
