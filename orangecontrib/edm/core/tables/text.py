"""From a file's bytes to UTF-8."""

import codecs
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from orangecontrib.edm.core.errors import InputError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20
# chardet is not used: the version that Orange comes with takes Windows-1252 for Turkish, and so
# garbles Šárka Žižek. Latin-1 takes the five bytes that Windows-1252 leaves undefined.
_USUAL_ENCODINGS = ("utf-8", "windows-1252", "latin-1")


def utf8_blocks(
    stream: IO[bytes], encoding: str | None = None, errors: str = "strict"
) -> Iterator[bytes]:
    """The stream as UTF-8 in blocks of whole lines, since an export may not fit in memory.

    With no `encoding`, it may be in UTF-8, UTF-16 or Windows-1252. A byte order mark always wins.
    """
    try:
        "".encode(encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"There is no encoding '{encoding}'. Name one such as cp1251.") from error
    start = stream.read(BLOCK_BYTES)
    blocks: Iterator[bytes] = chain([start], iter(partial(stream.read, BLOCK_BYTES), b""))
    marked = json.detect_encoding(start)
    if marked == "utf-8-sig":
        blocks = chain([next(blocks).removeprefix(codecs.BOM_UTF8)], blocks)
    elif encoding := encoding if marked == "utf-8" else marked:
        return _whole_lines(map(str.encode, codecs.iterdecode(blocks, encoding, errors)))
    return (block if block.isascii() else _as_utf8(block) for block in _whole_lines(blocks))


def _as_utf8(block: bytes) -> bytes:
    from bs4 import UnicodeDammit

    found = UnicodeDammit(block, _USUAL_ENCODINGS)
    return block if found.original_encoding == "utf-8" else str(found.unicode_markup).encode()


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield rest + memoryview(block)[:end]
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise ValueError(f"it has a line of over {MAX_LINE_BYTES >> 20} MB")
    if rest:
        yield rest
