"""What a fitted iAFM found, as a chart and in sentences."""

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.students.models.iafm.model import IAFMFit
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Ranking
from orangecontrib.edm.core.students.models.iafm.uncertainty import FEWEST_STUDENTS
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import (
    Axis,
    Band,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Panel,
    error_bars,
)

FEW_STUDENTS = 10  # in a group
MOST_DESCRIBED = 3  # groups; the tries that more need are left to their table


def rate_chart(rates: LearningRates) -> Chart:
    """Each group's typical curve, and each student's start and rate."""
    tries, bands = rates.curves()
    marks: list[Mark] = [Guide(y=rates.target)]
    for group, (name, (low, chance, high)) in enumerate(zip(rates.fit.groups, bands, strict=True)):
        marks += [Band(tries, low, high, group), Line(tries, chance, group, name)]
    chances = Axis("Chance of a right answer", percent=True)
    curves = Panel(marks, Axis("Try", whole=True), chances, legend="lower right", share=5)
    starts = _ranking_panel(rates.ranking(0), Axis("Start (first try)", percent=True), [])
    slopes = _ranking_panel(rates.ranking(1), Axis("Rate (log odds a try)"), [Guide(x=0)])
    starts = starts._replace(y=Axis("Students, in order", ticks={}))
    return Chart([curves, starts, slopes], size=(10, 3.8))


def _ranking_panel(ranking: Ranking, axis: Axis, marks: list[Mark]) -> Panel:
    for group in np.unique(ranking.groups).tolist():
        places = np.flatnonzero(ranking.groups == group)
        low, high = ranking.low[places], ranking.high[places]
        marks.append(error_bars(places, low, high, group, sideways=True, opacity=0.4))
        marks.append(Dots(ranking.values[places], places, group, size=5, keys=places))
    return Panel(marks, axis, Axis(ticks={}), share=3, describe=ranking.students.__getitem__)


def finding(rates: LearningRates) -> str:
    """The one sentence: on the groups' rates if there are groups, and else on the typical rate."""
    reason = _why_nothing_is_said(rates.fit)
    if reason:
        return reason
    if len(rates.fit.groups) > 1:
        return _differences(rates, 1)
    lines = rates.groups()
    start = f"A typical student starts at {expit(lines.values[0, 0]):.0%} correct"
    rate = _with_interval(lines.values[0, 1], lines.margins[0, 1], "log odds a try")
    if lines.high[0, 1] < 0:
        return f"{start}, and does worse at later tries: {rate}."
    if lines.low[0, 1] <= 0:
        return f"{start}, and shows no clear learning: {rate}."
    return f"{start}, gains {rate}, and {_needs(rates, 0)}."


def explanation(rates: LearningRates) -> list[str]:
    fit, sentences = rates.fit, []
    if _why_nothing_is_said(fit):
        return []
    judged = _judged(fit)
    sizes = fit.group_sizes[judged]
    if 1 < len(sizes) <= MOST_DESCRIBED:
        needs = (f"in '{fit.groups[group]}' {_needs(rates, group)}" for group in judged)
        sentences.append(f"A typical student {'; '.join(needs)}.")
    if len(sizes) > 1:
        sentences.append(_differences(rates, 0))
    sentences += [
        f"'{name}' is not judged, as it has only {counted(size, 'student')}."
        for name, size in zip(fit.groups, fit.group_sizes, strict=True)
        if size < FEWEST_STUDENTS
    ]
    share = rates.practice.part_marks
    if share:
        sentences.append(
            f"Part marks count as wrong here ({max(share, 0.01):.0%} of the answers), unless they "
            "reach a pass mark that you give in Step Log."
        )
    sentences.append(_spread(rates))
    crossing = int((fit.memberships.sum(axis=1) > 1).sum())
    if crossing:
        sentences.append(
            f"This is read as a crossover: {counted(crossing, 'student')} met some skills in one "
            "group and others in another."
        )
    if sizes.min() < FEW_STUDENTS:
        sentences.append(
            f"With only {counted(sizes.min(), 'student')}{' in a group' * (len(sizes) > 1)}, "
            "these figures are rough."
        )
    if len(sizes) == 1 and rates.practice.is_in_lockstep:
        sentences.append(
            "Everyone met the questions in much the same order, so the rate also reflects whether "
            "later questions are easier or harder."
        )
    width = rates.practice.kc_steps.sum() / fit.steps
    if width > 1.5:
        sentences.append(
            f"A question here needs {width:.1f} skills on average, and the rate counts for each."
        )
    return sentences


def _judged(fit: IAFMFit) -> np.ndarray:
    """The groups that have enough students for an interval."""
    return np.flatnonzero(fit.group_sizes >= FEWEST_STUDENTS)


def _why_nothing_is_said(fit: IAFMFit) -> str:
    sizes, judged = fit.group_sizes, _judged(fit)
    if 0 not in judged or len(judged) == 1 < len(sizes):
        small = np.argmax(sizes < FEWEST_STUDENTS)
        where = f"'{fit.groups[small]}'" if len(sizes) > 1 else "the data"
        advice = " Compare against another group." if len(judged) > 1 else ""
        return (
            f"There are too few students to judge: {where} has {counted(sizes[small], 'student')}, "
            f"and an interval needs {FEWEST_STUDENTS}.{advice}"
        )
    if fit.ran_away:
        return (
            "No learning rate can be measured: the answers are too few, or nearly all right or all "
            "wrong, and the values in the tables mean nothing."
        )
    return ""


def _differences(rates: LearningRates, term: int) -> str:
    """On the intercepts (term 0) or the slopes (term 1)."""
    fit, uncertainty = rates.fit, rates.uncertainty
    judged = _judged(fit)
    first, *others = fit.groups[judged]
    noun, verb, more, less, unit = (
        ("starting level", "start", "higher", "lower", "log odds"),
        ("learning rate", "learn", "faster", "slower", "log odds a try"),
    )[term]
    differences, margins = fit.fixed[judged[1:], term], uncertainty.margins[judged[1:], term]
    # With several groups, one of the intervals would too often leave out zero by chance.
    is_clear = uncertainty.p_values[judged[1:], term] * len(others) < 0.05
    allowing = f", allowing for {len(others)} comparisons" if len(others) > 1 else ""
    clear = [
        f"in '{others[index]}' {verb} {more if differences[index] > 0 else less} than in "
        f"'{first}', by {_with_interval(abs(differences[index]), margins[index], unit)}"
        for index in np.flatnonzero(is_clear)
    ]
    if clear:
        return f"Students {', and '.join(clear)}{allowing}."
    if len(others) > 1:
        return f"No group's {noun} clearly differs from that of '{first}'{allowing}."
    return (
        f"There is no clear difference in {noun}: '{others[0]}' minus '{first}' is "
        f"{_with_interval(differences[0], margins[0], unit)}."
    )


def _needs(rates: LearningRates, group: int) -> str:
    lines, goal = rates.groups(), f"{rates.target:.0%}"
    tries = lines.tries_needed(rates.target)[group]
    if tries == 0:
        return f"is at {goal} from the first try"
    if np.isnan(tries) or lines.low[group, 1] <= 0:
        return f"does not clearly rise toward {goal}"
    beyond = " (beyond most students' practice)" * bool(tries > rates.practice.usual_tries)
    return f"needs about {counted(max(round(tries), 1), 'try', 'tries')} to reach {goal}{beyond}"


def _spread(rates: LearningRates) -> str:
    deviations, (low, high) = rates.fit.deviations[0], rates.uncertainty.deviation_limits[:, 0]
    (lower_start, lower_rate), (upper_start, upper_rate) = rates.middle_half()
    ranges = (
        f"from {expit(lower_start):.0%} to {expit(upper_start):.0%} correct",
        f"from {lower_rate:z.3f} to {upper_rate:z.3f} log odds a try",
    )
    sentences = []
    for term, what in enumerate(("where they start", "how fast they learn")):
        if low[term] > 0:
            found = f"differ in {what}: the middle half run {ranges[term]}"
        elif deviations[term] > 0:
            found = f"do not clearly differ in {what} (SD {deviations[term]:.2g}, but it may be 0)"
        else:
            found = (
                f"cannot be told apart in {what}: the variance is estimated at 0, though the SD "
                f"could be up to {high[term]:.2g}"
            )
        within = "Within a group, students" if len(rates.fit.groups) > 1 else "Students"
        sentences.append(f"{'They' if term else within} {found}.")
    if abs(rates.correlations()[0]) > 0.9999:
        sentences.append(
            "The answers are too few to tell their rates from their starts (a singular fit)."
        )
    return " ".join(sentences)


def _with_interval(value: float, margin: float, unit: str) -> str:
    places = int(np.clip(1 - np.floor(np.log10(margin)), 2, 5))
    low, middle, high = (f"{each:z.{places}f}" for each in (value - margin, value, value + margin))
    return f"{middle} {unit} (95% interval {low} to {high})"
