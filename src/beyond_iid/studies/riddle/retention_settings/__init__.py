"""Table 7: the settings behind Table 5."""
