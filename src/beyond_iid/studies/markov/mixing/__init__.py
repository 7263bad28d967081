"""Lemmas 1-3 and Propositions 1-2: how fast the chains mix, and couplings to independent samples."""
