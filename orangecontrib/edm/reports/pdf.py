"""A PDF document whose lines fit their places, with fonts for names in any script."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from fpdf import FPDF
from fpdf.drawing import color_from_hex_string
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

from orangecontrib.edm.core.tables.sheet import listed

MAIN_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
NO_CHARACTER = 0x10FFFD  # private; only a font that shows a box for everything claims it

# In millimetres. Nothing stands below 265, so that a page also prints whole on US Letter paper.
LEFT, WIDTH, TOP, BOTTOM = 18, 174, 20, 256
SMALLEST_SIZE = 7  # points
LINE_SPACING = 0.5  # millimetres for each point of size
LONGEST_LINE, LONGEST_PARAGRAPH = 400, 3000  # letters
BLACK, GREY = "#000000", "#595959"
# The main font has these letters, and each stands on its own.
_SIMPLE = re.compile(r"[ -~¡-¬®-ſ‐-‧✓◐✗]*")
_color = cache(color_from_hex_string)


class Fonts:
    """The fonts that the texts need, and in `missing` the letters that no font has."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(dict.fromkeys(texts))
        letters = set().union(*map(_plain, self._texts))
        # Joiners and variation selectors steer the shaping, and have no picture of their own.
        self.missing = {each for each in letters - _held(MAIN_FONT, letters) if not _steers(each)}
        self.extra: list[str] = []
        installed = findSystemFonts() if self.missing else []
        # Of fonts that hold equally many letters, take one that is neither bold nor slanted.
        installed.sort(key=lambda path: ("regular" not in path.lower(), len(Path(path).name), path))
        held = {path: _held(path, self.missing) for path in installed}
        while any(each & self.missing for each in held.values()):
            best = max(held, key=lambda path: len(held[path] & self.missing))
            self.extra.append(best)
            self.missing -= held[best]

    def families(self) -> list[str]:
        """The fonts by name, for matplotlib, whose own list of them may be out of date."""
        for path in self.extra:
            fontManager.addfont(path)
        return [FT2Font(path).family_name for path in (MAIN_FONT, *self.extra)]

    def warning(self) -> str:
        """What to tell the user of the texts that cannot be printed, if there are any."""
        texts = [text for text in self._texts if self.missing & set(text)]
        if not texts:
            return ""
        return (
            f"No font on this computer has all the letters of {listed(texts, 5)}, so the "
            "pages show codes such as [U+738B] in their place. Install a font for that script, "
            "such as one of the Noto fonts, and write the pages again."
        )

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


class Document(FPDF):
    """Positions are in millimetres from the top left of an A4 page; `y` is a text's baseline."""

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
        self._title = self._corner = ""
        #: Where the last heading or paragraph ended.
        self.end = float(TOP)
        # Most lines come again on every page, and measuring them is half of the work.
        self._fitted = cache(self._fit)
        self._wrapped = cache(self._wrap)

    def start_page(self, title: str, corner: str = "") -> None:
        """Begin a page with a large title, and small words such as the date to its right."""
        self.add_page()
        self._title, self._corner = title, corner
        self.put(LEFT, TOP + 5, title, 0.62 * WIDTH, size=20)
        self.put(LEFT + 0.65 * WIDTH, TOP + 5, corner, 0.35 * WIDTH, ink=GREY, to_right=True)
        self.end = TOP + 9

    def heading(self, text: str) -> None:
        self.end += 5
        self.paragraph(text, size=13)
        self.end += 1

    def paragraph(self, text: str, size: float = 10, ink: str = BLACK, indent: float = 0) -> None:
        """Write a text whole, below the last, on as many lines and pages as it takes."""
        for line in self._wrapped(text, WIDTH - indent, size):
            if self.end + LINE_SPACING * size > BOTTOM:
                self.start_page(self._title, self._corner)
            self.end += LINE_SPACING * size
            self.put(LEFT + indent, self.end, line, WIDTH - indent, size, ink)

    def put(
        self,
        x: float,
        y: float,
        text: str,
        width: float,
        size: float = 10,
        ink: str = BLACK,
        *,
        to_right: bool = False,
    ) -> None:
        """Write a line that is made smaller, and then shorter, until it fits the width."""
        text, size, length = self._fitted(text, width, size)
        if not text:
            return
        if to_right:
            x += width - length
        self._use(text, size)
        self.set_text_color(_color(ink))
        if _SIMPLE.fullmatch(text):
            self.text(x, y, text)  # This is several times quicker, and knows only one font.
        else:
            self.set_xy(x, y - 0.8 * self.font_size)
            self.cell(length, self.font_size, text)

    def fill(self, x: float, y: float, width: float, height: float, color: str) -> None:
        self.set_fill_color(_color(color))
        self.rect(x, y, width, height, style="F")

    def _use(self, text: str, size: float) -> None:
        # Shaping joins Arabic and orders Hebrew, and takes four times as long.
        self.set_text_shaping(not _SIMPLE.fullmatch(text))
        self.set_font_size(size)

    def _fit(self, text: str, width: float, size: float) -> tuple[str, float, float]:
        """The text as it fits, its size and its length."""
        text = self._letters.printable(text[:LONGEST_LINE])
        self._use(text, size)
        length = self.get_string_width(text)
        if length <= width:
            return text, size, length
        size = max(size * width / length, SMALLEST_SIZE)
        self.set_font_size(size)
        length = self.get_string_width(text)
        while len(text) > 3 and length > width + 0.01:
            half = min(int(len(text) * width / length), len(text) - 2) // 2
            text = f"{text[:half]}…{text[len(text) - half :]}"
            length = self.get_string_width(text)
        return text, size, length

    def _wrap(self, text: str, width: float, size: float) -> list[str]:
        if len(text) > LONGEST_PARAGRAPH:
            text = text[:LONGEST_PARAGRAPH].rsplit(" ", 1)[0] + " …"
        text = self._letters.printable(text)
        self._use(text, size)
        if self.get_string_width(text) <= width:
            return [text] if text else []
        lines: Any = self.multi_cell(width, size, text, align="L", dry_run=True, output="LINES")
        return lines
