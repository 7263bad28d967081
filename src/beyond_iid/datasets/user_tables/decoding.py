"""From a file to UTF-8 with Unix line ends, whatever its compression and encoding."""

import io
import os
import sys
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes
from xopen import xopen

from beyond_iid._support.machine import usable_memory

LARGEST_TABLE = 4 * 10**9  # bytes, once decompressed

_BLOCK = 2**20
# A table has too few words to tell code pages apart. Among all of them, most Western headers are misread.
_GUESSED = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_CAUSES = {FileNotFoundError: "there is no such file", IsADirectoryError: "this is a folder, not a file"}


def require_size(size: int) -> None:
    """Refuse a table of `size` bytes if it is past the limit, which is lower on a small machine."""
    limit = min(LARGEST_TABLE, usable_memory()[0] // 8)
    if size > limit:
        raise ValueError(f"the table is past the limit of {limit / 1e9:.2g} GB uncompressed; use part of it")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A file's content, or standard input's for "-", decompressed if need be."""
    try:
        if str(path) != "-":
            require_size(size := Path(path).stat().st_size)
            with Path(path).open("rb") as file:
                content = _read_within_limit(file, size)
        elif sys.stdin is None or sys.stdin.isatty():
            raise ValueError("nothing is piped in")
        else:
            content = _read_within_limit(sys.stdin.buffer)
    except OSError as error:
        raise ValueError(_CAUSES.get(type(error), f"the file cannot be read ({error.strerror})")) from None
    try:
        return _read_within_limit(xopen(io.BytesIO(content), "rb", threads=0), len(content))
    except ValueError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise ValueError(f"the compressed file is cut off or damaged ({error})") from None


def as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Text as UTF-8 with Unix line ends. An encoding that is guessed, and is not Unicode, gets a note."""
    if not encoding:
        if (guess := from_bytes(content, cp_isolation=_GUESSED, preemptive_behaviour=False).best()) is None:
            raise ValueError("the file is not text, or needs --encoding")
        if not (encoding := guess.encoding).startswith(("ascii", "utf")):
            notes.append(f"guessed the encoding {encoding}; --encoding names another, such as cp1251")
    try:
        text = content.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"there is no encoding named {encoding!r}") from None
    except UnicodeError as error:
        raise ValueError(f"the file is damaged, or needs another --encoding ({error})") from None
    if not text or text.isspace():
        raise ValueError("the file is empty")
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _read_within_limit(file: IO[bytes], expected: int = 0) -> bytes:
    """Content of the `expected` size comes in one block, which is not copied again."""
    blocks, size = [], 0
    while block := file.read(max(_BLOCK, expected)):
        size += len(block)
        require_size(size)
        blocks.append(block)
    return b"".join(blocks)
