"""Compilation, vectors and random streams, shared by every kernel. Not public."""
