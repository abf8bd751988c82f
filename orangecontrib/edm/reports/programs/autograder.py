"""A kit's advice on program files, as the orange-edm command prints it.

An autograder asks for this at every submission, so it must import neither Orange nor pandas.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.feedback.advice import ProgramAdvice
from orangecontrib.edm.core.programs.feedback.kit_file import read_kit
from orangecontrib.edm.core.programs.feedback.program import INCORRECT, Program, tidied_code
from orangecontrib.edm.core.programs.reading.texts import read_program_file
from orangecontrib.edm.reports.programs.pages import UNLIKE, comment


def feedback_on_files(
    kit: PathLike,
    files: Sequence[PathLike],
    *,
    as_json: bool = False,
    failed: bool = False,
    show_fix: bool = False,
) -> str:
    """Each file is one program. If they are known to have `failed` their tests, more is told."""
    loaded, verdict = read_kit(kit), INCORRECT if failed else ""
    codes = [tidied_code(read_program_file(Path(file), loaded.peers.language)) for file in files]
    advice = ProgramAdvice(loaded, [Program(code, verdict) for code in codes]).examine_all()
    if as_json:
        results = [_plain(advice, row, str(file), show_fix) for row, file in enumerate(files)]
        return json.dumps(results, indent=1)
    parts = []
    for row, file in enumerate(files):
        note = "" if advice.examination(row).belongs else f"\n{UNLIKE}"
        parts.append(f"== {file} ==\n{comment(advice, row, show_fix)}{note}")
    return "\n\n".join(parts)


def _plain(advice: ProgramAdvice, row: int, file: str, show_fix: bool) -> dict:
    told = [
        {
            "line": remark.line,
            "code": code,
            "message": sentence,
            "hint": hint,
            "also_lines": remark.also,
            "kind": remark.explanation.kind,
            "evidence": remark.evidence,
        }
        | ({"fix": remark.fix} if show_fix else {})
        for remark, _, code, sentence, hint, _ in advice.told(row)
    ]
    return {
        "file": file,
        "status": advice.status(row),
        "feedback": told,
        "lines_to_look_at": advice.lines_to_look_at(row),
        "belongs": advice.examination(row).belongs,
    }
