"""The choices of a file's encoding and of its dates' order, for every widget that reads one."""

from collections.abc import Callable

from orangecontrib.edm.widgets.parts.controls import Choice

DATES = {"As the file shows": None, "Month first (1/31)": False, "Day first (31/1)": True}
_WESTERN = "cp1252"
_ENCODINGS = {
    "Automatic": None,
    "Western": _WESTERN,
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Baltic": "cp1257",
    "Vietnamese": "cp1258",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Western, old Mac": "mac_roman",
}


def keep_western_default(settings: dict, *file_settings: str) -> None:
    """Migrate a workflow of 0.2.0 or before, when Automatic meant Western on every computer."""
    if any(map(settings.get, file_settings)) and not settings.get("encoding"):
        settings["encoding"] = _WESTERN


class EncodingChoice(Choice):
    """Gives `on_change` the name of a codec, or None for the usual encodings."""

    def __init__(self, encoding: str | None, on_change: Callable[[object], None]) -> None:
        super().__init__(
            "For files, and names in a zip, that are not in Unicode. Automatic reads them as this "
            "computer writes them on Windows, and as Western elsewhere. If letters look wrong, "
            "choose the language of the computer that saved the file.",
            on_change,
        )
        self.show_encoding(encoding)

    def show_encoding(self, encoding: str | None) -> None:
        self.offer(_ENCODINGS, encoding)
