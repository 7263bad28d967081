"""Learning a definition that widens: one protocol, and the methods that the retention tables compare."""
