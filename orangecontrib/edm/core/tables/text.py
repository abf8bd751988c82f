"""From a file's bytes to UTF-8."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np

from orangecontrib.edm.core.errors import InputError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20


def _as_windows_1252(error: Any) -> tuple[str, int]:
    end = error.object.find(b"\n", error.start) + 1 or len(error.object)
    return error.object[error.start : end].decode("cp1252", "replace"), end


# No detector will do. The chardet that Orange comes with takes Šárka Žižek for Turkish, and each
# gives one answer for a file, though rows added in Excel to a UTF-8 export are in Windows-1252.
codecs.register_error("edm-windows-1252", _as_windows_1252)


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
    return map(_as_utf8, _whole_lines(blocks))


def _as_utf8(block: bytes) -> bytes:
    if block.isascii():
        return block
    # Every accent in UTF-8 starts with a byte from C2 and one from 80 to BF. With no such pair,
    # the block can be decoded at once, which is much quicker than line by line.
    codes = np.frombuffer(block, np.uint8)
    if not ((codes[:-1] >= 0xC2) & (codes[1:].view(np.int8) < -0x40)).any():
        return block.decode("cp1252", "replace").encode()
    return block.decode(errors="edm-windows-1252").encode()


def garbled_warnings(name: str, text: str) -> list[str]:
    """Cyrillic, Greek or Chinese that was read as Windows-1252 becomes words of accents alone."""
    found = not text.isascii() and re.search(r"\b[À-ÖØ-öø-ÿ]{3}\b|[À-ÖØ-öø-ÿ]{4,12}", text)
    advice = "looks garbled. Choose the file's encoding."
    return [f"Some text in {name}, such as '{found[0]}', {advice}"] if found else []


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
