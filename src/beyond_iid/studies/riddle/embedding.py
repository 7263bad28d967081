"""The config block that chooses backbones and subsets, for a study on frozen features."""

from pydantic import Field

from beyond_iid.studies.settings import Block, Count, Maybe


class Embedding(Block):
    """How one data set becomes features."""

    backbone: str = Field(min_length=1)
    """A model's name on the Hugging Face hub, or a folder that holds one."""
    size: Count
    """The side of an image in pixels, or the most tokens of a text."""
    train_per_class: Maybe[Count]
    """Training examples of each class; null takes all."""
    test_per_class: Maybe[Count]
    """Test examples of each class; null takes all."""
    cache_folder: Maybe[str] = None
    """Where the features are cached; null is the user's cache folder."""


def receipt(dataset: str) -> str:
    """The file that the rule `embed` writes once the cache holds a data set's features."""
    return f"results/embeddings/{dataset}.json"
