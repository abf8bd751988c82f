"""Sets of wrong answers that the same students give, which may be a misconception.

Weak students have favourite wrong answers too. So on each question, a student is compared only with
others of about the same strength who also got it wrong. A set is kept only if it holds together
better than the best set does when the wrong answers are shuffled among such students.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers
from orangecontrib.edm.core.tables.groups import Groups

SHUFFLES, MOST_SHUFFLES_AS_GOOD = 99, 1  # a test at the 2% level
# The next six were chosen on the real tests that the manual's methods page names.
FEWEST_TO_GIVE = 3  # students, for a wrong answer to be a candidate
MOST_BANDS, FEWEST_IN_A_BAND = 6, 8
SEED_PAIRS = 8
LEAST_MEMBER_Z = 3.0  # how clearly each answer that is shown must go with the set's others
#: Sheets that differ in at most this share of their answers count once, since they may be copies.
COPY_DIFFERS_IN = 0.15
# These bound the time and memory, whatever the size of the data.
MOST_CANDIDATES, MOST_STUDENTS, MOST_IN_A_SET, MOST_SETS = 150, 600, 12, 5


def suggested_sets(
    given: GivenAnswers,
    quizzes: np.ndarray,
    is_explained: np.ndarray,
    progress: Progress = no_progress,
) -> list[np.ndarray]:
    """The options of each set, the clearest set first.

    `quizzes` has a code for each question. Options that are `is_explained` have a tag already, and
    are left out with the answers that gave them.
    """
    random = np.random.default_rng(0)
    is_open = ~given.option_is_right & ~is_explained
    sizes = given.option_size * is_open
    candidates = np.argsort(-sizes, kind="stable")[:MOST_CANDIDATES]
    candidates = candidates[sizes[candidates] >= FEWEST_TO_GIVE]
    if len(candidates) < 2:
        return []
    rows = _rows_to_search(given, candidates, quizzes, random)
    sets: list[np.ndarray] = []
    while len(sets) < MOST_SETS:
        progress(len(sets) / MOST_SETS)
        rows = rows[is_open[given.options.codes[rows]]]
        found = _clearest_set(given, rows, candidates, random)
        if len(found) < 2:
            break
        sets.append(found)
        is_open[found] = False
    return sets


def _rows_to_search(
    given: GivenAnswers, candidates: np.ndarray, quizzes: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The answers to the candidates' questions, from a bounded number of students, less copies."""
    student, question = given.students.codes, given.questions.codes
    is_asked = np.isin(question, given.option_question[candidates])
    students = random.permutation(np.unique(student[is_asked]))[:MOST_STUDENTS]
    rows = np.flatnonzero(np.isin(student, students))
    quiz = quizzes[question[rows]]
    kept = [_without_copies(given, rows[quiz == each]) for each in np.unique(quiz[is_asked[rows]])]
    rows = np.concatenate(kept)
    return rows[is_asked[rows]]


def _without_copies(given: GivenAnswers, rows: np.ndarray) -> np.ndarray:
    """The rows of one quiz, without each sheet that is nearly the same as an earlier one."""
    student = Groups.by(given.students.codes[rows])
    sheets = csr_array((np.ones(len(rows)), (student.codes, given.options.codes[rows])))
    shared = (sheets @ sheets.T).toarray()
    longer = np.maximum.outer(student.sizes(), student.sizes())
    is_alike = longer - shared <= COPY_DIFFERS_IN * longer
    is_copy = np.tril(is_alike, -1).sum(axis=1) > 0
    return rows[~is_copy[student.codes]]


def _clearest_set(
    given: GivenAnswers, rows: np.ndarray, candidates: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The best set among these wrong answers, or no options if chance would do as well."""
    sizes = np.bincount(given.options.codes[rows], minlength=given.options.count)
    candidates = candidates[sizes[candidates] >= FEWEST_TO_GIVE]
    question = given.option_question[candidates]
    if len(set(question)) < 2:
        return candidates[:0]
    covariances, variance = _covariances(given, rows, candidates, random)
    is_same_question = question[:, None] == question
    scores, members = _grown_sets(covariances, variance, is_same_question)
    # A shuffle that changes nothing ties with what was observed, but for rounding.
    if np.count_nonzero(scores[1:] >= scores[0] - 1e-9) > MOST_SHUFFLES_AS_GOOD:
        return candidates[:0]
    chosen = np.flatnonzero(members[0])
    pairs = np.ix_(chosen, chosen)
    others = ~is_same_question[pairs]
    with_others = (covariances[0][pairs] * others).sum(axis=1)
    by_chance = np.sqrt((variance[pairs] * others).sum(axis=1))
    return candidates[chosen[with_others > LEAST_MEMBER_Z * by_chance]]


def _covariances(
    given: GivenAnswers, rows: np.ndarray, candidates: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """How much more often than by chance the same students give each pair of candidates.

    The first matrix is as observed, and the rest are for shuffles. Also each pair's variance.
    """
    student = Groups.by(given.students.codes[rows])
    band = _bands(given.questions.codes[rows], given.strength[rows])
    # Answers that are no candidates share one further column, which is then dropped.
    column = np.full(given.options.count, len(candidates))
    column[candidates] = np.arange(len(candidates))
    gave = column[given.options.codes[rows]]

    shares = np.zeros((band.count, len(candidates) + 1))
    np.add.at(shares, (band.codes, gave), 1 / band.sizes()[band.codes])
    in_band = np.zeros((student.count, band.count))
    in_band[student.codes, band.codes] = 1
    expected = (in_band @ shares)[:, :-1]

    by_band = np.argsort(band.codes, kind="stable")
    covariances = []
    for shuffle in range(SHUFFLES + 1):
        order = np.argsort(band.codes + random.random(len(rows))) if shuffle else by_band
        observed = np.zeros((student.count, len(candidates) + 1))
        observed[student.codes[by_band], gave[order]] = 1
        residual = observed[:, :-1] - expected
        covariances.append(residual.T @ residual)
    spread = (expected * (1 - expected)).clip(0)  # Rounding can take a share past 1.
    return np.array(covariances), spread.T @ spread


def _bands(question: np.ndarray, strength: np.ndarray) -> Groups:
    """Each question's wrong answers, in bands of students who are about as strong."""
    of_question = pd.Series(strength).groupby(question)
    count = of_question.transform("size").to_numpy()
    place = of_question.rank(method="first").to_numpy().astype(int) - 1
    bands = (count // FEWEST_IN_A_BAND).clip(1, MOST_BANDS)
    return Groups.by(question, place * bands // count)


def _grown_sets(
    covariances: np.ndarray, variance: np.ndarray, is_same_question: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each matrix, the score and the members of the best set that grows from its best pairs.

    A set scores its pairs' summed covariance, over the root of their summed variance plus one. The
    one keeps rare answers from scoring highly. All matrices and seeds grow at once, along the
    first two axes of each array.
    """
    first, second = np.nonzero(np.triu(~is_same_question))
    pair_scores = covariances[:, first, second] / np.sqrt(variance[first, second] + 1)
    seeds = np.argsort(-pair_scores, axis=1)[:, :SEED_PAIRS]
    first, second = first[seeds], second[seeds]

    alone = np.eye(len(variance), dtype=bool)
    members = alone[first] | alone[second]
    covariances, variance = covariances * ~is_same_question, variance * ~is_same_question
    best_score, best_members = np.full(seeds.shape, -np.inf), members
    for _ in range(MOST_IN_A_SET - 1):
        # What each candidate shares with the members, which for a member leaves itself out.
        with_members = members @ covariances
        variance_with = members @ variance
        total = (with_members * members).sum(axis=2, keepdims=True) / 2
        total_variance = (variance_with * members).sum(axis=2, keepdims=True) / 2
        score = (total / np.sqrt(total_variance + 1))[..., 0]
        best_members = np.where((score > best_score)[..., None], members, best_members)
        best_score = np.maximum(score, best_score)

        if_added = (total + with_members) / np.sqrt(total_variance + variance_with + 1)
        is_free = ~(members @ is_same_question)
        added = np.where(is_free, if_added, -np.inf).argmax(axis=2)
        members = members | (alone[added] & is_free)
    best_seed = best_score.argmax(axis=1)
    return best_score.max(axis=1), best_members[np.arange(len(best_seed)), best_seed]
