# Small values, laid over config.yaml, that take every rule and claim through in a short time.
