"""A PDF document whose lines fit their places, in any script."""

from fpdf import FPDF

from orangecontrib.edm.api.students.mastery.fonts import MAIN_FONT, Fonts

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
