"""Lemmas 23 to 26: the spectrum of a replay buffer, at its true size."""
