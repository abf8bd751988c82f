"""A kit's advice on program files, as the orange-edm command prints it."""

import json
from collections.abc import Sequence
from pathlib import Path

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.feedback.advice import (
    Advice,
    Program,
    advise,
    tidied_code,
)
from orangecontrib.edm.core.programs.feedback.kit_file import read_kit
from orangecontrib.edm.core.programs.feedback.pages import comment
from orangecontrib.edm.core.programs.languages import Language, language_of_file
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.tables.outcomes import INCORRECT


def feedback_on_files(
    kit: PathLike,
    files: Sequence[PathLike],
    *,
    as_json: bool = False,
    failed: bool = False,
    show_fix: bool = False,
) -> str:
    """Each file is one program. If they are known to have `failed` their tests, more is told."""
    loaded = read_kit(kit)
    language, verdict = loaded.knowledge.language, INCORRECT if failed else ""
    programs = [Program(str(file), "", verdict, _read(Path(file), language)) for file in files]
    advice = advise(loaded, programs)
    if as_json:
        return json.dumps([_plain(advice, row, show_fix) for row in range(len(programs))], indent=1)
    return "\n\n".join(
        f"== {program.name} ==\n{comment(advice, row, show_fix=show_fix)}"
        for row, program in enumerate(programs)
    )


def _read(path: Path, language: Language) -> str:
    if (theirs := language_of_file(path.name) or language) is not language:
        raise InputError(f"{path.name} is in {theirs.title}, but the kit is for {language.title}.")
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give each program's own file.")
    return tidied_code(Archive(str(path.parent), {path.name: path}).code(path.name))


def _plain(advice: Advice, row: int, show_fix: bool) -> dict:
    told = [
        {
            "line": finding.line,
            "code": code,
            "message": sentence,
            "hint": hint,
            "also_lines": finding.also,
            "kind": finding.explanation.kind,
            "evidence": finding.evidence,
        }
        | ({"fix": finding.fix} if show_fix else {})
        for finding, _, code, sentence, hint, _ in advice.told(row)
    ]
    return {"file": advice.programs[row].name, "status": advice.status(row), "feedback": told}
