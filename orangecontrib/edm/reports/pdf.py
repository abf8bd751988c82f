"""A PDF document whose lines fit their places, with fonts for names in any script."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import matplotlib
from fpdf import FPDF
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

MAIN_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
NO_CHARACTER = 0x10FFFD  # private; only a font that shows a box for everything claims it


class Fonts:
    """The fonts that the texts need, and in `missing` the letters that no font has."""

    def __init__(self, texts: Iterable[str]) -> None:
        letters = set().union(*map(_plain, texts))
        # Joiners and variation selectors steer the shaping, and have no picture of their own.
        self.missing = {each for each in letters - _held(MAIN_FONT, letters) if not _steers(each)}
        self.extra: list[str] = []
        installed = findSystemFonts() if self.missing else []
        # Of fonts that hold equally many letters, take one that is neither bold nor slanted.
        installed.sort(key=lambda path: ("regular" not in path.lower(), len(Path(path).name), path))
        held = {path: _held(path, self.missing) for path in installed}
        while best := max(held, key=lambda path: len(held[path] & self.missing), default=None):
            if not held[best] & self.missing:
                break
            self.extra.append(best)
            self.missing -= held[best]

    def families(self) -> list[str]:
        """The fonts by name, for matplotlib, whose own list of them may be out of date."""
        for path in self.extra:
            fontManager.addfont(path)
        return [FT2Font(path).family_name for path in (MAIN_FONT, *self.extra)]

    def printable(self, text: str) -> str:
        """The text on one line, with its code in place of each letter that no font has."""
        return "".join(
            f"[U+{ord(each):04X}]" if each in self.missing else each for each in _plain(text)
        )


def _plain(text: str) -> str:
    """On one line, with no control characters, and with accents joined to their letters."""
    kept = "".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
    return unicodedata.normalize("NFC", " ".join(kept.split()))


def _steers(letter: str) -> bool:
    return unicodedata.category(letter) == "Cf" or "\ufe00" <= letter <= "\ufe0f"


def _held(path: str, letters: set[str]) -> set[str]:
    """Those of the letters that the font can draw."""
    with suppress(OSError, RuntimeError):  # any computer has a few fonts that FreeType refuses
        font = FT2Font(path)
        if font.scalable and not font.get_char_index(NO_CHARACTER):
            return {each for each in letters if font.get_char_index(ord(each))}
    return set()


SMALLEST_SIZE = 7  # points


class Document(FPDF):
    """Positions are in millimetres from the top left of an A4 page."""

    def __init__(self, fonts: Fonts) -> None:
        super().__init__()
        self._letters = fonts
        self.set_auto_page_break(False)
        self.c_margin = 0
        self.add_font("main", fname=MAIN_FONT)
        names = [f"extra{number}" for number in range(len(fonts.extra))]
        for name, path in zip(names, fonts.extra, strict=True):
            self.add_font(name, fname=path)
        self.set_fallback_fonts(names)
        self.set_font("main")

    def put(
        self, x: float, y: float, text: str, width: float, size: float = 10, ink: str = "#000000"
    ) -> None:
        """Write a line that is made smaller, and then shorter, until it fits the width."""
        text = self._letters.printable(text[:400])
        # Shaping joins Arabic and orders Hebrew, and takes four times as long.
        self.set_text_shaping(not text.isascii())
        self.set_font_size(size)
        length = self.get_string_width(text)
        if length > width:
            self.set_font_size(max(size * width / length, SMALLEST_SIZE))
            while len(text) > 3 and (length := self.get_string_width(text)) > width + 0.01:
                half = min(int(len(text) * width / length), len(text) - 2) // 2
                text = f"{text[:half]}…{text[len(text) - half :]}"
        self.set_text_color(ink)
        self.set_xy(x, y)
        self.cell(width, 5, text)
