"""Judging feedback by the lines that students later changed, with their own programs held out."""

from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from Orange.data import Domain
from rapidfuzz.distance import Levenshtein

from orangecontrib.edm import feedback_kit, to_frame
from orangecontrib.edm.core.programs.feedback.program import CORRECT
from orangecontrib.edm.core.programs.feedback.tokens import tokenise
from orangecontrib.edm.core.programs.languages import LANGUAGES

MOST_CHANGED_LINES = 3


def changed_lines(before, after):
    """How many lines differ, and which of `before`'s. An insertion counts for those beside it."""
    old, new = (
        {n: "".join(line.split()) for n, line in enumerate(code.split("\n"), 1) if line.strip()}
        for code in (before, after)
    )
    size, lines, numbers = 0, set(), list(old)
    matcher = SequenceMatcher(None, [*old.values()], [*new.values()], autojunk=False)
    for tag, start, end, first, last in matcher.get_opcodes():
        if tag != "equal":
            size += max(end - start, last - first)
            lines |= set(numbers[start:end] or numbers[max(start - 1, 0) : start + 1])
    return size, lines


def fixed_lines(programs, ordered):
    """By row, the lines that the student's next correct program changes, or else the nearest."""
    found = {}
    for _, own in to_frame(programs).groupby("Student"):
        own = own.sort_values("Attempt", kind="stable") if ordered else own
        passed = own[own.Verdict == "correct"]
        for wrong in own[own.Verdict == "incorrect"].itertuples():
            fixes = passed[passed.Attempt > wrong.Attempt][:1] if ordered else passed
            changes = [changed_lines(wrong.Code, code) for code in fixes.Code]
            size, lines = min(changes, key=lambda change: change[0], default=(0, set()))
            if 0 < size <= MOST_CHANGED_LINES:
                found[wrong.Index] = lines
    return found


def held_out_kits(programs, groups, seed, folds=5, class_size=None):
    """For each fold, its rows and a kit that knows none of its groups."""
    random = np.random.default_rng(seed)
    codes, names = pd.factorize(groups)
    fold_of = (random.permutation(len(names)) % folds)[codes]
    for fold in range(folds):
        known = np.flatnonzero(fold_of != fold)
        if class_size:
            known = random.choice(known, class_size, replace=False)
        yield np.flatnonzero(fold_of == fold), feedback_kit(programs[known])


def judged_pairs(programs, ordered, seed, **options):
    """For each pair: whether the first suspect line is right, is told, and is told rightly."""
    fixed, results = fixed_lines(programs, ordered), []
    for rows, kit in held_out_kits(programs, programs.get_column("Student"), seed, **options):
        rows = [row for row in rows if row in fixed]
        advice = kit.advice(programs[rows])
        for place, row in enumerate(rows):
            first = advice.examination(place).lines[:1]
            told = [each.finding.line for each in advice.told(place)][:1]
            results.append([bool(fixed[row] & {*first}), bool(told), bool(fixed[row] & {*told})])
    return results


def without_verdicts(programs):
    return programs.transform(Domain(programs.domain.attributes, None, programs.domain.metas))


def own_fix(wrong, programs):
    """The edits, without names, that turn a program into its student's nearest correct one."""
    fixes = [each for each in programs if each.student == wrong.student and each.verdict == CORRECT]
    mine, found = tokenise(wrong.code, LANGUAGES["c"]).forms, []
    for theirs in (tokenise(each.code, LANGUAGES["c"]).forms for each in fixes):
        changes = [each for each in Levenshtein.opcodes(mine, theirs) if each.tag != "equal"]
        found.append([(*mine[a:b], "to", *theirs[c:d]) for _, a, b, c, d in changes])
    return set(min(found, key=lambda edits: sum(map(len, edits)), default=()))


def purity(groups, fixes):
    """For each member with a known fix, whether it holds the commonest edit among the others'."""
    for members in groups:
        known = [fixes[member] for member in members if fixes[member]]
        edits = Counter(edit for fix in known for edit in sorted(fix))
        for fix in known if len(known) > 1 else ():
            yield (edits - Counter(fix)).most_common(1)[0][0] in fix
