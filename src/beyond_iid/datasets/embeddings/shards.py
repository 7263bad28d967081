"""Features cached in small files, under a hash of all that decides them.

A folder is named by the backbone's commit on the hub or the contents of its folder, the input size, the code
of `backbones`, the versions of `LIBRARIES` and the precision. A file in it is named by its items. Files are
written atomically, so an interruption loses one shard at most.
"""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import numpy as np
import platformdirs
from tqdm import tqdm

from beyond_iid._support.extras import require_deep, uses_bfloat16
from beyond_iid._support.files import atomic, checksum, write_text
from beyond_iid._support.fingerprint import digest
from beyond_iid.datasets.embeddings.backbones import Encoder, load_encoder
from beyond_iid.datasets.sources import Folder

FORMAT = 2  # a file of format 1 does not show what made it, so it is not read
SHARD_SIZE = 200
LIBRARIES = ("torch", "transformers", "tokenizers")


class CachedBackbone:
    """A backbone at one input size. The model is loaded only if a shard is missing.

    `backbone` is a folder, a name on the hub, or `name@revision`. A revision that is no commit, such as the
    default `main`, means the commit that it named when this machine first loaded it.
    """

    def __init__(self, backbone: str, size: int, cache_folder: Folder = None) -> None:
        require_deep("Embedding images and text", "torch", "transformers")
        root = Path(cache_folder or platformdirs.user_cache_path("beyond-iid") / "embeddings").expanduser()
        self._backbone, self._size, self._encoder = backbone, size, cache(self._load)
        self._fetched = root / "fetched" / quote(backbone, safe="")
        if Path(backbone).is_dir():
            self._name, self._commit = backbone, None
            identity = [checksum(path) for path in sorted(Path(backbone).iterdir()) if path.is_file()]
        else:
            self._name, _, revision = backbone.partition("@")
            self._commit = self._resolve(revision or "main")
            identity = [self._name, self._commit]
        code = digest(Path(__file__).with_name("backbones.py"))
        key = json.dumps([identity, size, code, [version(name) for name in LIBRARIES], uses_bfloat16()])
        self._folder = root / f"format-{FORMAT}" / hashlib.sha256(key.encode()).hexdigest()[:16]

    def is_local(self) -> bool:
        """Whether the model loads with no connection.

        The hub's cache cannot tell a whole model from an interrupted download, so a first load leaves a mark.
        """
        from huggingface_hub import try_to_load_from_cache

        if self._commit is None:
            return True
        cached = self._fetched.exists() and try_to_load_from_cache(
            self._name, "config.json", None, self._commit
        )
        return isinstance(cached, str)

    def load_for(self, items: np.ndarray) -> None:
        """Load the model, and so download it, if `embed(items)` would."""
        if any(_read(self._path(shard)) is None for shard in _shards(items)):
            self._encoder(items.dtype == object)

    def embed(self, items: np.ndarray, description: str = "") -> np.ndarray:
        """float32 features of an object array of strings, or of uint8 images (items, height, width, 3)."""
        shards = _shards(items)
        paths = [self._path(shard) for shard in shards]
        features = {path: found for path in paths if (found := _read(path)) is not None}
        missing = {path: shard for path, shard in zip(paths, shards, strict=True) if path not in features}
        if missing:
            encode = self._encoder(items.dtype == object)
            self._folder.mkdir(parents=True, exist_ok=True)
            done = len(items) - sum(map(len, missing.values()))
            with tqdm(desc=description, total=len(items), initial=done, mininterval=5) as progress:
                for path, shard in missing.items():
                    features[path] = encode(shard)
                    _write(path, features[path])
                    progress.update(len(shard))
        return np.concatenate([features[path] for path in paths])

    def _resolve(self, revision: str) -> str:
        """The commit that a revision names."""
        from huggingface_hub import hf_hub_download

        if re.fullmatch("[0-9a-f]{40}", revision):
            return revision
        if self._fetched.exists() and (commit := self._fetched.read_text()):
            return commit
        with self._naming_the_backbone():
            return Path(hf_hub_download(self._name, "config.json", revision=revision)).parent.name

    def _load(self, text: bool) -> Encoder:
        hub = {"revision": self._commit, "local_files_only": self.is_local()}
        with self._naming_the_backbone():
            encoder = load_encoder(self._name, self._size, text=text, bfloat16=uses_bfloat16(), **hub)
        if self._commit:
            self._fetched.parent.mkdir(parents=True, exist_ok=True)
            write_text(self._fetched, self._commit)
        return encoder

    @contextmanager
    def _naming_the_backbone(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the hub, weight formats and tokenizers each have their own errors
            cause = str(error).strip().partition("\n")[0]
            raise ValueError(
                f"cannot load the backbone {self._backbone}: {cause.rstrip('.')}. Name a model on "
                "the Hugging Face hub, which needs a connection the first time, or a folder that holds one"
            ) from error

    def _path(self, items: np.ndarray) -> Path:
        name = hashlib.sha256(json.dumps(items.shape).encode())
        name.update(json.dumps(items.tolist()).encode() if items.dtype == object else items.tobytes())
        return self._folder / f"{name.hexdigest()[:32]}.npz"


def _shards(items: np.ndarray) -> list[np.ndarray]:
    return [items[first : first + SHARD_SIZE] for first in range(0, len(items), SHARD_SIZE)]


def _read(path: Path) -> np.ndarray | None:
    """A shard's features, or None if it is absent or fails the zip's checksum."""
    try:
        with path.open("rb") as file:
            return np.load(file)["features"]
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None


def _write(path: Path, features: np.ndarray) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, features=features)
