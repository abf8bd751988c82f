"""Turn the manual into the HTML pages that F1 opens. setup.py runs this."""

import re
import shutil
from html import escape
from pathlib import Path

import markdown

ROOT = Path(__file__).resolve().parents[1]
MANUAL, HELP = ROOT / "doc", ROOT / "orangecontrib/edm/help"
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><style>
:root {{ color-scheme: light dark }}
body {{ font: 16px/1.5 sans-serif; max-width: 60em; margin: 1em auto; padding: 0 1em }}
img {{ max-width: 100% }} pre {{ overflow-x: auto }} table {{ border-collapse: collapse }}
td, th {{ border: 1px solid #8886; padding: 0.2em 0.6em; text-align: left }}
</style></head><body><p><a href="{index}">Orange3-EDM manual</a></p>
{body}
</body></html>
"""


def main():
    shutil.rmtree(HELP, ignore_errors=True)
    shutil.copytree(MANUAL, HELP, ignore=shutil.ignore_patterns("*.md"))
    for source in MANUAL.rglob("*.md"):
        text, place = source.read_text(encoding="utf-8"), source.relative_to(MANUAL)
        body = markdown.markdown(text, extensions=["tables", "fenced_code", "toc"])
        body = re.sub(r'(href="[^":]*)\.md', r"\1.html", body)
        # Orange looks for a widget's page among the links inside the element called "widgets".
        body = re.sub(
            r'<h2 id="widgets">(.*?)(?=<h2)', r'<div id="widgets"><h2>\1</div>', body, flags=re.S
        )
        title = escape(text.partition("\n")[0].lstrip("# "))
        page = PAGE.format(
            title=title, index="../" * (len(place.parts) - 1) + "index.html", body=body
        )
        (HELP / place).with_suffix(".html").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
