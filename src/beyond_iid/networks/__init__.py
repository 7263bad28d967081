"""The neural networks of the RIDDLE appendix's Table 8, and their training. They need torch."""
