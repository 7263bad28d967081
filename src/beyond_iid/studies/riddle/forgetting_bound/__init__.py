"""Theorems A.6 and 3.3: how far an update can move the sketch, beside our certificate."""
