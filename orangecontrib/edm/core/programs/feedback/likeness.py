"""Whether programs are of the exercise that a kit, or a teacher's hint, was made for."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.programs.feedback.advice import Advice, Program
from orangecontrib.edm.core.programs.feedback.digests import digest
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.tables.outcomes import CORRECT

_FEWEST_PROGRAMS = 8
_SAMPLED_PROGRAMS = 40
_SIGNATURE_RUNS = 100
_SAME = 0.9


def signature(peers: Peers) -> list[int]:
    """Hashes of runs of tokens that most correct programs have. They quote no code."""
    usual = peers.runs[peers.counts[:, 0] >= max(0.6 * peers.passing, 3)]
    return usual[:_SIGNATURE_RUNS].tolist()


def resemblance(usual: Sequence[int], programs: Sequence[Program], peers: Peers) -> float:
    """The share of a signature that is common in these programs; 1 if too few are there to tell."""
    codes = {each.code: None for each in programs if each.verdict == CORRECT}
    if len(codes) < _FEWEST_PROGRAMS:
        codes = {each.code: None for each in programs}
    if len(codes) < _FEWEST_PROGRAMS or not usual:
        return 1.0
    sample = list(codes)[:: len(codes) // _SAMPLED_PROGRAMS + 1]
    having = np.mean([np.isin(usual, peers.tokenise(code).runs) for code in sample], axis=0)
    return float((having >= 0.2).mean())


def notebook_entry(advice: Advice, name: str, notebook: Sequence[dict]) -> dict:
    """The entry of a workflow's notes that was made for this exercise, or else a new one.

    A name alone will not do, since a platform gives every week's download the same name.
    """
    peers, exercise = advice.kit.knowledge.peers, digest(advice.kit.exercise or name)
    for entry in notebook:
        if (
            entry["exercise"] == exercise
            and resemblance(entry["signature"], advice.programs, peers) >= _SAME
        ):
            return entry
    return {"exercise": exercise, "signature": signature(peers), "notes": {}}
