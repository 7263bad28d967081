"""The algorithms on a chain from the config, and the best spacing for it."""
