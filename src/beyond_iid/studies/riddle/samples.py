"""The fixed data on which the theorems are checked. As in them, only the hash functions are random."""

from functools import cache

import numpy as np

from beyond_iid.datasets.bundled import boston, mnist_sample


@cache
def tracts() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boston housing, standardised: 404 examples, their prices, and every fifth tract as a query."""
    X, price = boston()
    asked = np.arange(len(X)) % 5 == 0
    X = (X - X[~asked].mean(axis=0)) / X[~asked].std(axis=0)
    return X[~asked], price[~asked], X[asked]


@cache
def digits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The MNIST sample, centred on the original digits 0-4: pixels, whether odd, and whether original."""
    pixels, digit = mnist_sample()
    original = digit < 5
    return (pixels - pixels[original].mean(axis=0)) / 255, digit % 2 == 1, original
