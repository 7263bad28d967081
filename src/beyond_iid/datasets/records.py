"""What the readers return: the data, and how it compares with the data that the papers used.

The readers tell that from the files: by their counts, and for MNIST, Fashion-MNIST, Connect-4 and the time
series also by a checksum of the contents.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

import numpy as np


class DataError(ValueError):
    """A data set cannot be had or read. The message names the file and the way out.

    Examples
    --------
    >>> from beyond_iid.datasets import DataError, mnist
    >>> try:
    ...     mnist(data_folder="no such folder")
    ... except DataError as error:
    ...     print("no such folder" in str(error))
    True
    """


class Extent(StrEnum):
    """Only results on whole data can be held against a paper's numbers.

    Examples
    --------
    >>> from beyond_iid.datasets import Extent
    >>> [str(extent) for extent in Extent]
    ['whole', 'reduced', 'stand-in']
    """

    WHOLE = "whole"
    REDUCED = "reduced"
    STAND_IN = "stand-in"


@dataclass(frozen=True)
class Split:
    """Examples along the first axis, and the index of each one's class.

    Parameters
    ----------
    features : array
        The examples.
    labels : array of shape (examples,)
        Each one's place in the `classes` of its data set.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.datasets import Split
    >>> split = Split(np.eye(3), np.array([0, 1, 1]))
    >>> len(split), len(split.take(split.labels == 1))
    (3, 2)
    """

    features: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray | slice) -> "Split":
        """The examples at `rows`.

        Parameters
        ----------
        rows : slice or array
            Indices, or a mask.
        """
        return Split(self.features[rows], self.labels[rows])


@dataclass(frozen=True)
class Dataset:
    """A classification set.

    Parameters
    ----------
    name : str
        The name of its reader.
    train, test : Split
        The examples to learn from, and those to score on.
    classes : tuple of str
        The name of each label.
    shortfall : str
        How the data falls short of upstream's; empty if it does not.
    stands_in_for : str
        The paper's data set that this one replaces, if any.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.datasets import Dataset, Split
    >>> split = Split(np.eye(3), np.array([0, 1, 1]))
    >>> Dataset("toy", split, split, ("no", "yes"), shortfall="6 of 9 rows").extent
    <Extent.REDUCED: 'reduced'>
    """

    name: str
    train: Split
    test: Split
    classes: tuple[str, ...]
    shortfall: str = ""
    stands_in_for: str = ""

    @property
    def extent(self) -> Extent:
        """Whole, reduced, or a stand-in for a set that cannot be had."""
        if self.stands_in_for:
            return Extent.STAND_IN
        return Extent.REDUCED if self.shortfall else Extent.WHOLE


@dataclass(frozen=True)
class Series:
    """A regression set with its rows in time order.

    Parameters
    ----------
    name : str
        The name of its reader.
    features : array of shape (rows, features)
        What to predict from.
    target : array of shape (rows,)
        What to predict.
    feature_names : tuple of str
        The name of each column of `features`.
    target_name : str
        The name of the target.
    shortfall : str
        How the data falls short of upstream's; empty if it does not.
    positions : array of shape (rows,), optional
        The place of each row in its file, from 0. They skip the rows that have no target.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.datasets import Series
    >>> Series("toy", np.ones((24, 1)), np.arange(24.0), ("load",), "heat").extent
    <Extent.WHOLE: 'whole'>
    """

    name: str
    features: np.ndarray
    target: np.ndarray
    feature_names: tuple[str, ...]
    target_name: str
    shortfall: str = ""
    positions: np.ndarray | None = None

    @property
    def extent(self) -> Extent:
        """Whole or reduced."""
        return Extent.REDUCED if self.shortfall else Extent.WHOLE


def shortfall(**counts: tuple[int, int]) -> str:
    """Describe each count that is not upstream's: `rows=(5, 9)` gives "5 of 9 rows"."""
    differing = {unit: pair for unit, pair in counts.items() if pair[0] != pair[1]}
    return ", ".join(
        f"{found:,} of {whole:,} {unit}" if found < whole else f"{found:,} {unit}, not {whole:,}"
        for unit, (found, whole) in differing.items()
    )


def alteration(checksum: str, *contents: bytes) -> str:
    """The shortfall of files of the right size whose contents lack upstream's SHA-256 `checksum`."""
    return "" if hashlib.sha256(b"".join(contents)).hexdigest() == checksum else "not upstream's contents"


def flat(features: np.ndarray) -> np.ndarray:
    """Images or signals as one row each."""
    return features.reshape(len(features), -1)
