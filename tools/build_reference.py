"""Write doc/reference.md from the docstrings of the public names.

python -m tools.build_reference
"""

import inspect
import re
from pathlib import Path

from orangecontrib import edm

PAGE = Path(__file__).resolve().parents[1] / "doc" / "reference.md"
OPENING = """# Reference

Every name that `orangecontrib.edm` offers, with the methods of its classes. The examples assume
`from orangecontrib.edm import *`, and the tests run them. `python -m tools.build_reference` writes
this page from the docstrings."""
#: Each topic's names are those whose module has one of these words. The first that fits counts.
TOPICS = {
    "Tutor logs and school files": ["logs.datashop", "logs.marks", "api.logs", "api.steps"],
    "Mastery, questions and wrong answers": ["mastery", "questions", "wrong_answers"],
    "Skill models": ["kc_models"],
    "Student models": ["students"],
    "Programs": ["programs"],
    "Beliefs": ["beliefs"],
    "For every kind of data": [""],
}


def call(name, function):
    """How it is called. Annotations are left out, since each library version spells them anew."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        bare = parameter.replace(annotation=parameter.empty)
        if callable(parameter.default) and parameter.default is not parameter.empty:
            bare = bare.replace(default=...)
        if parameter.name not in ("self", "cls"):
            parameters.append(bare)
    return f"{name}{inspect.Signature(parameters)}".replace("Ellipsis", "...")


def markdown(docstring):
    """A docstring in NumPy's style, as Markdown."""
    opening, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring), flags=re.M)
    parts = [opening.strip()]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text.strip()}\n```")
        else:
            entries = re.sub(r"^(\S.*?) :", r"- `\1`:", text.strip(), flags=re.M)
            parts.append(f"{title}:\n\n{entries}")
    return "\n\n".join(parts)


def ours(thing):
    return getattr(thing, "__module__", "").startswith(edm.__name__)


def members(kind):
    """A line for each public method and property that we wrote and described."""
    for name, member in inspect.getmembers_static(kind):
        function = getattr(member, "fget", getattr(member, "func", member))
        function = getattr(function, "__func__", function)
        is_public = not name.startswith("_") and not name.endswith("_stored")
        if is_public and inspect.isfunction(function) and ours(function) and function.__doc__:
            is_called = callable(getattr(kind, name))
            summary = " ".join(inspect.cleandoc(function.__doc__).split("\n\n")[0].split())
            yield f"- `{call(name, function) if is_called else name}`: {summary}"


def entry(name):
    thing = getattr(edm, name)
    is_class = inspect.isclass(thing)
    function = thing.__init__ if is_class else thing
    parts = [f"### {name}"]
    if ours(function):
        parts.append(f"`{call(name, function)}`")
    parts.append(markdown(thing.__doc__))
    if is_class:
        parts.append("\n".join(members(thing)))
    return "\n\n".join(filter(None, parts))


def topic_of(name):
    module = getattr(edm, name).__module__
    return next(topic for topic, words in TOPICS.items() if any(word in module for word in words))


def reference():
    parts = [OPENING]
    for topic in TOPICS:
        names = sorted((name for name in edm.__all__ if topic_of(name) == topic), key=str.lower)
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names)
        parts += [f"## {topic}", links, *map(entry, names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
