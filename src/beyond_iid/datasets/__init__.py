"""Twelve real data sets. Each reader downloads its set once, or reads it from `data_folder` if given one."""

from typing import TYPE_CHECKING

from beyond_iid.lazy import lazy_exports

if TYPE_CHECKING:
    from beyond_iid.datasets.digits import fashion_mnist, mnist
    from beyond_iid.datasets.news import news20
    from beyond_iid.datasets.photographs import cifar10, tiny_imagenet
    from beyond_iid.datasets.records import DataError, Dataset, Extent, Series, Split
    from beyond_iid.datasets.series import beijing_pm25, bike_sharing, etth1
    from beyond_iid.datasets.tabular import connect4, covtype, har, susy

__all__ = [
    "DataError",
    "Dataset",
    "Extent",
    "Series",
    "Split",
    "beijing_pm25",
    "bike_sharing",
    "cifar10",
    "connect4",
    "covtype",
    "etth1",
    "fashion_mnist",
    "har",
    "mnist",
    "news20",
    "susy",
    "tiny_imagenet",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "DataError": "records",
        "Dataset": "records",
        "Extent": "records",
        "Series": "records",
        "Split": "records",
        "beijing_pm25": "series",
        "bike_sharing": "series",
        "cifar10": "photographs",
        "connect4": "tabular",
        "covtype": "tabular",
        "etth1": "series",
        "fashion_mnist": "digits",
        "har": "tabular",
        "mnist": "digits",
        "news20": "news",
        "susy": "tabular",
        "tiny_imagenet": "photographs",
    },
)
