"""Following each student's levels through their answers, as Glicko and TrueSkill follow players.

A student's level on a skill has two Gaussian *parts*: a general one, and the skill's own. Both
drift as time passes, and now and then one of them jumps. So each part is held as two *cases*, with
a weight each: it is settled, or it has lately jumped. The cases are kept apart, as in the
interacting multiple model filter (Blom and Bar-Shalom, 1988), so that the chance of a jump does not
blur everyone who made none. An answer updates them all by matching moments.

Students advance together, a step at each turn. The axes of a *state* are: the quantity (`MEAN` and
so on), the case, the part, the candidate spreads, and the entries that are at hand.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr, ndtr

from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import blocks, kc_runs, student_runs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.groups import starts_run

# `ORIGIN` is where a part stood before its jump.
MEAN, VARIANCE, ORIGIN, WEIGHT = range(4)
SETTLED, JUMPED = range(2)
GENERAL, OWN = range(2)

# Time is counted in quizzes. Where a log has none, eight answers count as one, and so does a break
# between sittings. A little passes within a quiz too, so that a student can change in a long one.
ANSWER_TIME, TIME_WITHIN_QUIZ = 1 / 8, 1 / 64
SHORTEST_BREAK = 3600  # seconds
# By case and part: how often, in a quiz, a part jumps; and how often a jump stops being recent.
# These, and the jumps' SDs in log odds, were chosen on simulated terms.
LEAVING_RATES = np.array([[0.01, 0.005], [0.06, 0.06]])[..., None, None]
JUMP_SPREADS = np.array([2.0, 2.5])[:, None, None]
# A skill's own part moves more in a burst of tries, and less in a pause, than time alone explains.
TIME_POWERS = np.array([1, 0.5])[:, None, None]
# Doubt stops growing at this pause, after `TIME_POWERS`: 3 for the general part, 9 for an own one.
LONGEST_PAUSE = 3
MOST_CORRELATED = 0.95  # of a student's two parts; it keeps their sum's variance above zero
MARKED_CHANGE = 1.0  # in log odds, as from 50% to 73%
BLOCK_STEPS = 250_000  # enough students for a turn's arithmetic to outweigh NumPy's overhead


class Spreads(NamedTuple):
    """In log odds: the SD of each part at first, and of its drift in a quiz.

    `fading` is the share of the general part that is lost in a quiz. An own part never fades, since
    a skill that was failed is not mended by leaving it alone.
    """

    general: float
    own: float
    general_drift: float
    own_drift: float
    fading: float


class Now(NamedTuple):
    """Where things stand after all of a student's answers, for each KC that they have tried.

    Attributes
    ----------
    lasts : the entry of the student's last answer on the KC.
    level, general : the mean and variance of the level, and of its general part.
    changes : by part, the chances of a marked recent fall, and of such a rise.
    """

    lasts: np.ndarray
    level: np.ndarray
    general: np.ndarray
    changes: np.ndarray


class Followed(NamedTuple):
    """For each candidate and entry: the level's mean and variance, and the log likelihood."""

    before: np.ndarray
    after: np.ndarray
    log_likelihood: np.ndarray
    now: Now


def flattening(variance: np.ndarray | float) -> np.ndarray:
    """What doubt does to log odds: the mean of sigmoid(x) is near sigmoid(flattening * mean x)."""
    return 1 / np.sqrt(1 + np.pi / 8 * variance)


def follow(
    steps: Steps,
    questions: np.ndarray,
    spreads: np.ndarray,
    progress: Progress = no_progress,
    *,
    to_now: bool = False,
) -> Followed:
    """Filter the steps under each row of `spreads`.

    `questions` has three rows, with a value for each entry: the ease, the variance of that, and how
    many right-or-wrong answers a mark is worth. Only `to_now` fills in `after` and `now`.
    """
    before, after = np.empty((2, 2, len(spreads), questions.shape[1]))
    log_likelihood, endings, done = np.empty(before.shape[1:]), [], 0
    for block in blocks(steps, BLOCK_STEPS):
        own, rows = block.steps, block.steps.kcs.steps
        students, pairs = student_runs(own), kc_runs(own)
        clock = np.cumsum(_time_passed(steps, block.rows))

        # From here, entries stand in the order of the turns. For each of them and each part:
        # where its state is kept, and the time since that was last used.
        order = stable_order(students.place[rows])
        entries, row = block.entries[order], rows[order]
        student = np.cumsum(students.is_first) - 1
        pair = pairs.unsorted(np.cumsum(pairs.is_first) - 1)
        # Slots that are numbered by first use lie near one another in memory, which is quicker.
        own_slots, slot_pairs = pd.factorize(pair[order])
        slots = np.array([student[row], len(students.starts) + own_slots])
        pause = pairs.unsorted(pairs.since(clock[rows[pairs.order]]))
        elapsed = np.array([students.since(clock)[row], pause[order]])

        answers = _answers(questions.take(entries, 1), own.score[row])
        levels = _Levels(spreads, len(students.starts), len(pairs.starts))
        turns = np.flatnonzero(starts_run(students.place[row]))
        for start, end in pairwise([*turns, len(order)]):
            progress(done / len(steps))
            here, where = slice(start, end), entries[start:end]
            state, link = levels.recall(slots[:, here], elapsed[:, None, here])
            before[..., where] = _level(state, link)
            link, log_likelihood[:, where] = _observe(state, link, answers[:, here])
            if to_now:
                after[..., where] = _level(state, link)
            levels.keep(slots[:, here], state, link, row[here])

        lasts = pairs.order[pairs.lasts[slot_pairs] if to_now else []]
        row = rows[lasts]
        unasked = clock[students.lasts][student[row]] - clock[row]
        elapsed = ANSWER_TIME + np.array([0 * unasked, unasked])
        slots = np.array([student[row], len(students.starts) + np.arange(len(lasts))])
        state, link = levels.recall(slots, elapsed[:, None])
        now = _level(state, link), _merged(state)[:, GENERAL], _changes(state)
        endings.append((block.entries[lasts], *(each[..., 0, :] for each in now)))
        done += len(own)
    ends = (np.concatenate(each, axis=-1) for each in zip(*endings, strict=True))
    return Followed(before, after, log_likelihood, Now._make(ends))


def _time_passed(steps: Steps, rows: np.ndarray) -> np.ndarray:
    """Before each of the rows, which stand in the order of practice."""
    if steps.quizzes is not None:
        quizzes = steps.quizzes.take(rows)
        cases = [quizzes.is_blank(), starts_run(quizzes.codes)]
        return np.select(cases, [ANSWER_TIME, 1], TIME_WITHIN_QUIZ)
    if steps.times is None:
        return np.full(len(rows), ANSWER_TIME)
    # Answers that were handed in together share a time, and their order says little.
    gaps = np.diff(steps.times[rows], prepend=np.nan)
    return np.select([gaps == 0, gaps >= SHORTEST_BREAK], [TIME_WITHIN_QUIZ, 1], ANSWER_TIME)


def _answers(questions: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The questions' rows, the score, and its entropy. A withheld score is worth nothing."""
    ease, doubt, worth = questions
    worth, score = worth * ~np.isnan(score), np.nan_to_num(score)
    return np.array([ease, doubt, worth, score, entr(score) + entr(1 - score)])


class _Levels:
    """The parts of a block of students, each in its slot: the general ones, and then the own.

    An answer tells only the sum of two parts, so they come to covary. That *link* lets later news
    of the general part correct the own part of a skill that is not being asked, and so a skill that
    was measured well stays about where it was. The link is brought up to date only when the skill
    is next met, so that a step costs the same however many skills exist.
    """

    def __init__(self, spreads: np.ndarray, generals: int, owns: int) -> None:
        first, self.drift, self.fading = np.split(spreads.T[..., None], [2, 4])
        self.states = np.zeros((4, 2, len(spreads), generals + owns))
        self.states[VARIANCE] = np.hstack(first**2).repeat([generals, owns], axis=1)
        self.states[WEIGHT, SETTLED] = 1
        # For an own part: its regression on the general one; and that one's mean and variance then.
        self.links = np.zeros((3, len(spreads), generals + owns))

    def recall(self, slots: np.ndarray, elapsed: np.ndarray) -> tuple[np.ndarray, ...]:
        """The state and the link, once the time has passed."""
        state = self.states.take(slots, -1).swapaxes(2, 3)
        mean, variance, origin, weight = state
        elapsed = np.minimum(elapsed**TIME_POWERS, LONGEST_PAUSE)
        fade = np.exp(-self.fading[0] * elapsed[GENERAL])
        # The mean, variance and origin all fade. A variance fades by the square, so once more.
        state[:WEIGHT, :, GENERAL] *= fade
        variance[:, GENERAL] *= fade
        variance += self.drift**2 * elapsed

        # Each case takes in a share of the other one. What newly jumps is widened.
        leaving = weight * LEAVING_RATES * elapsed
        weight += leaving[::-1] - leaving + 1e-12
        share = leaving[::-1] / weight
        apart = mean[::-1] - mean
        widening = variance[::-1] - variance + (1 - share) * apart**2
        widening[JUMPED] += JUMP_SPREADS**2
        origin += share * (mean[SETTLED] - origin)
        variance += share * widening
        mean += share * apart

        general_mean, general_variance = state[:ORIGIN, SETTLED, GENERAL]
        slope, mean_then, variance_then = self.links.take(slots[OWN], -1)
        mean[:, OWN] += slope * (general_mean - mean_then)
        # What the general part accounted for cannot exceed the whole of an own part's variance.
        own = variance[:, OWN]
        own += np.maximum(
            slope**2 * (general_variance - variance_then), -(MOST_CORRELATED**2) * own
        )
        return state, _possible(slope * general_variance, variance)

    def keep(
        self, slots: np.ndarray, state: np.ndarray, link: np.ndarray, rows: np.ndarray
    ) -> None:
        """The entries of a step with several KCs share a general part, which takes their mean."""
        general_mean, general_variance = state[:ORIGIN, SETTLED, GENERAL]
        self.links[..., slots[OWN]] = link / general_variance, general_mean, general_variance
        self.states[..., slots[OWN]] = state[:, :, OWN]
        starts = starts_run(rows).nonzero()[0]
        totals = np.add.reduceat(state[:, :, GENERAL], starts, axis=-1)
        self.states[..., slots[GENERAL, starts]] = totals / totals[WEIGHT].sum(axis=0)


def _observe(state: np.ndarray, link: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, ...]:
    """Update the state by the answers. Gives the new link, and the answers' log likelihood."""
    mean, variance, _, weight = state
    ease, doubt, worth, score, entropy = answers
    # From here, the first two axes are the case of the general part and that of the own part.
    total = variance[:, None, GENERAL] + variance[:, OWN] + (2 * link + doubt)
    flat = flattening(total)
    log_odds = flat * (mean[:, None, GENERAL] + mean[:, OWN] + ease)
    against = np.exp(-log_odds)
    chance = 1 / (1 + against)
    information = (flat * chance) ** 2 * against
    # The marks of one answer share the doubt about the level, so each tells less than the last.
    overlap = 1 + np.maximum(worth - 1, 0) * total * information
    worth = worth / overlap
    fit = np.log(chance) - (1 - score) * log_odds + entropy
    joint = weight[:, None, GENERAL] * weight[:, OWN] * np.exp(worth * fit) / np.sqrt(overlap)
    pull, bend = worth * flat * (score - chance), worth * information

    # For each case of a part, average over the cases of the other part.
    moments = np.array([joint, joint * pull, joint * (bend - pull**2)])
    by_part = np.stack([moments.sum(axis=2), moments.sum(axis=1)], axis=2)
    mean_pull, mean_bend = by_part[1:] / by_part[0]
    gain = variance + link
    mean += gain * mean_pull
    variance -= gain**2 * (mean_bend + mean_pull**2)
    likelihood = by_part[0].sum(axis=0)
    weight[:] = by_part[0] / likelihood
    new_link = link - gain[SETTLED, GENERAL] * gain[SETTLED, OWN] * bend[SETTLED, SETTLED]
    return _possible(new_link, variance), np.log(likelihood[GENERAL])


def _possible(link: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """One link serves all the cases, so it must be a covariance that each of them could have."""
    limit = MOST_CORRELATED * np.sqrt(variance.min(axis=0).prod(axis=0))
    return link.clip(-limit, limit)


def _merged(state: np.ndarray) -> np.ndarray:
    """Each part's mean and variance over its cases.

    It averages SDs and not variances, since an unlikely jump moves only the far tails.
    """
    mean, variance, _, weight = state
    between = weight[SETTLED] * weight[JUMPED] * (mean[SETTLED] - mean[JUMPED]) ** 2
    within = (weight * np.sqrt(variance)).sum(axis=0) ** 2
    return np.array([(weight * mean).sum(axis=0), within + between])


def _level(state: np.ndarray, link: np.ndarray) -> np.ndarray:
    level = _merged(state).sum(axis=1)
    level[VARIANCE] += 2 * link
    return level


def _changes(state: np.ndarray) -> np.ndarray:
    mean, variance, origin, weight = state[:, JUMPED]
    either_way = np.array([origin - mean, mean - origin])
    return weight * ndtr((either_way - MARKED_CHANGE) / np.sqrt(variance))
