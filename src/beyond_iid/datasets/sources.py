"""Where each file comes from, and how to find it: in the user's folder, or by download."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from beyond_iid.datasets.records import DataError

Folder = str | os.PathLike[str] | None

_RETRIES = 2
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Source:
    """One upstream file. In a data folder it lies in `<dataset>/`, as `name` or one of `other_names`."""

    dataset: str
    name: str
    url: str
    checksum: str | None
    other_names: tuple[str, ...] = ()


def locate(source: Source, data_folder: Folder) -> Path:
    """The file's path. With a data folder, nothing is downloaded."""
    if data_folder is None:
        return _download(source)
    folder = Path(data_folder).expanduser() / source.dataset
    for name in (source.name, *source.other_names):
        if (folder / name).is_file():
            return folder / name
    raise DataError(
        f"{folder / source.name} is missing. Save {source.url} there, or unset data_folder to download it"
    )


def _download(source: Source) -> Path:
    """Fetch into the user's cache. pooch gives a file its name only once it is complete and checked."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    store = pooch.create(
        path=platformdirs.user_cache_path("beyond-iid") / "data" / source.dataset,
        base_url="",
        registry={source.name: source.checksum},
        urls={source.name: source.url},
        retry_if_failed=_RETRIES,
    )
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    try:
        return Path(store.fetch(source.name, downloader=downloader))
    except (OSError, ValueError) as error:
        raise DataError(
            f"cannot download {source.name} from {source.url}: {_cause(error, source)}. Try again, or fetch "
            f"it another way, save it as FOLDER/{source.dataset}/{source.name} and set data_folder=FOLDER"
        ) from error


def _cause(error: Exception, source: Source) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut off"
    if isinstance(error, requests.RequestException):
        return "no connection to the server"
    if isinstance(error, ValueError):
        return f"what arrived does not have the checksum {source.checksum}"
    return str(error)
