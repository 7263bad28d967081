"""A data set of images or text, seen through a frozen backbone."""

from dataclasses import replace

import numpy as np

from beyond_iid.datasets.embeddings.shards import CachedBackbone
from beyond_iid.datasets.news import news20
from beyond_iid.datasets.photographs import cifar10, tiny_imagenet
from beyond_iid.datasets.records import Dataset, Split
from beyond_iid.datasets.sources import Folder

READERS = {"cifar10": cifar10, "tiny_imagenet": tiny_imagenet, "news20": news20}


def embedded(
    name: str,
    data_folder: Folder,
    backbone: str,
    size: int,
    train_per_class: int | None = None,
    test_per_class: int | None = None,
    cache_folder: Folder = None,
) -> Dataset:
    """A class-balanced subset of one of `READERS`, with features in place of its images or texts.

    Only what the cache lacks is computed, so a second call does not load the backbone.
    """
    data = READERS[name](data_folder)
    train, test = balanced_subset(data.train, train_per_class), balanced_subset(data.test, test_per_class)
    model = CachedBackbone(backbone, size, cache_folder)
    is_subset = len(train) + len(test) < len(data.train) + len(data.test)
    subset = f"a subset of {len(train):,} for training and {len(test):,} for testing" if is_subset else ""
    return replace(
        data,
        train=Split(model.embed(train.features, f"{name}, training set"), train.labels),
        test=Split(model.embed(test.features, f"{name}, test set"), test.labels),
        shortfall="; ".join(filter(None, [data.shortfall, subset])),
    )


def fetch_backbone(
    name: str,
    data_folder: Folder,
    backbone: str,
    size: int,
    train_per_class: int | None = None,
    test_per_class: int | None = None,
    cache_folder: Folder = None,
) -> None:
    """Download the backbone if `embedded`, with these arguments, would have to."""
    model = CachedBackbone(backbone, size, cache_folder)
    if not model.is_local():
        data = READERS[name](data_folder)
        model.load_for(balanced_subset(data.train, train_per_class).features)
        model.load_for(balanced_subset(data.test, test_per_class).features)


def balanced_subset(split: Split, per_class: int | None) -> Split:
    """Up to `per_class` random examples of each class, or all of them, with the classes taking turns.

    Subsets nest: a larger one begins with the smaller one, and so reuses its shards.
    The shuffle has a seed of its own, so that another seed in the config embeds nothing again.
    """
    turn = np.empty(len(split), dtype=np.int64)
    for label in np.unique(split.labels):
        rows = np.flatnonzero(split.labels == label)
        turn[rows] = np.random.default_rng(label).permutation(len(rows))
    order = np.lexsort((split.labels, turn))
    return split.take(order if per_class is None else order[turn[order] < per_class])
