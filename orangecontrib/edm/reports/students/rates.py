"""What a fitted iAFM found, as a chart and in sentences."""

from itertools import product

import numpy as np
from scipy.special import expit

from orangecontrib.edm.core.students.models.iafm.model import (
    FEWEST_STUDENTS,
    JUMP,
    LOG,
    STRAIGHT,
    IAFMFit,
)
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import (
    TEXT,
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
MISSED_START = 0.05  # A fitted start so far from the observed one is pointed out.
SHAPE_WORDS = {
    STRAIGHT: "a straight line in log odds",
    LOG: "a curve that flattens (log tries)",
    JUMP: "a jump after the first try, and then a straight line",
}
RATE_UNITS = {
    STRAIGHT: "log odds a try",
    LOG: "log odds as tries double",
    JUMP: "log odds a later try",
}


def rate_chart(rates: LearningRates) -> Chart:
    """Each group's answers and fitted curve, and each student's start and rate."""
    marks: list[Mark] = [Guide(y=rates.target)]
    for group, (name, observed) in enumerate(
        zip(rates.fit.groups, rates.practice.observed, strict=True)
    ):
        tries, (fitted, high, low) = np.arange(len(observed)) + 1, rates.bands()[:, group]
        marks += [Band(tries, low, high, group), Line(tries, fitted, group, name)]
        is_seen = np.isfinite(observed)
        marks.append(Dots(tries[is_seen], observed[is_seen], group, symbol=group))
    chances = Axis("Share right: observed (dots) and fitted", percent=True)
    curves = Panel(marks, Axis("Try", whole=True), chances, legend="lower right", share=5)
    starts = _ranking_panel(rates, 0, Axis("Start (first try)", percent=True), [])
    slopes = _ranking_panel(rates, 1, Axis(RATE_UNITS[rates.fit.shape].capitalize()), [Guide(x=0)])
    starts = starts._replace(y=Axis("Students, in order", ticks={}))
    return Chart([curves, starts, slopes], size=(10, 3.8))


def _ranking_panel(rates: LearningRates, term: int, axis: Axis, marks: list[Mark]) -> Panel:
    students, groups = rates.ranking(term)
    limits = rates.students().limits(term)[:, students]
    for group in np.unique(groups).tolist():
        places = np.flatnonzero(groups == group)
        values, low, high = limits[:, places]
        color = group if group < len(rates.fit.groups) else TEXT
        marks.append(error_bars(places, low, high, color, sideways=True, opacity=0.4))
        marks.append(Dots(values, places, color, size=5, keys=places))
    names = rates.fit.students[students]
    return Panel(marks, axis, Axis(ticks={}), share=3, describe=names.__getitem__)


def finding(rates: LearningRates) -> str:
    """The one sentence: on the groups' rates if there are groups, and else on the typical rate."""
    fit = rates.fit
    reason = _why_nothing_is_said(fit)
    if reason:
        return reason
    if len(fit.groups) > 1:
        return _differences(rates, [2, 1] if fit.shape == JUMP else [1])
    lines = rates.groups()
    start = f"Students start at {lines.starts[0]:.0%} correct"
    if fit.shape == JUMP:
        start += f", are at {rates.practice.fitted[0, 1]:.0%} by the second try"
    rate = _with_interval(lines.values[0, 1], lines.margins[0, 1], RATE_UNITS[fit.shape])
    _, low, high = lines.limits(1)[:, 0]
    if high < 0:
        return f"{start}, and do worse at later tries: {rate}."
    if low <= 0:
        return f"{start}, and show no clear {'further ' * (fit.shape == JUMP)}learning: {rate}."
    return f"{start}, gain {rate}, and {_needs(rates, 0)}."


def explanation(rates: LearningRates) -> list[str]:
    fit, sentences = rates.fit, []
    if _why_nothing_is_said(fit):
        return []
    judged = np.flatnonzero(~fit.unjudged)
    sizes = fit.group_sizes[judged]
    if 1 < len(sizes) <= MOST_DESCRIBED:
        needs = (f"in '{fit.groups[group]}' {_needs(rates, group)}" for group in judged)
        sentences.append(f"Students {'; '.join(needs)}.")
    observed, fitted = rates.practice.observed[judged, 0], rates.practice.fitted[judged, 0]
    if (np.abs(observed - fitted) > MISSED_START).any():
        sentences.append(
            f"The curve misses the first tries, with {_percents(fitted)} where "
            f"{_percents(observed)} were right, so do not rely on its starts."
        )
    elif len(sizes) > 1:
        sentences.append(_differences(rates, [0]))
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
    sentences.append(f"The shape is {SHAPE_WORDS[fit.shape]}.")
    if fit.traits:
        sentences.append(f"Differences are adjusted for {listed(fit.traits)}; the curves are not.")
    if rates.practice.staying < 0.5:
        sentences.append(
            "Later tries may come from the weaker students and harder skills, which keeps the "
            "curve low. The rate allows for much of that."
        )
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


def _percents(shares: np.ndarray) -> str:
    return " and ".join(f"{share:.0%}" for share in shares)


def _why_nothing_is_said(fit: IAFMFit) -> str:
    sizes = fit.group_sizes
    judged = np.flatnonzero(sizes >= FEWEST_STUDENTS)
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


def _differences(rates: LearningRates, terms: list[int]) -> str:
    """On the intercepts (term 0), the slopes (term 1) or the jumps (term 2)."""
    fit, uncertainty = rates.fit, rates.uncertainty
    first, others = fit.groups[0], np.flatnonzero(~fit.unjudged)[1:]
    later = " at later tries" * (fit.shape == JUMP)
    verbs = (
        ("start higher", "start lower"),
        (f"learn faster{later}", f"learn slower{later}"),
        ("gain more from the first try", "gain less from the first try"),
    )
    units = "log odds", RATE_UNITS[fit.shape], "log odds"
    pairs, clear = [*product(others, terms)], []
    for group, term in pairs:
        # Of several intervals, one would too often leave out zero by chance.
        if uncertainty.p_values[group, term] * len(pairs) < 0.05:
            difference, margin = fit.fixed[group, term], uncertainty.margins[group, term]
            clear.append(
                f"in '{fit.groups[group]}' {verbs[term][int(difference < 0)]} than in '{first}', "
                f"by {_with_interval(abs(difference), margin, units[term])}"
            )
    allowing = f", allowing for {len(pairs)} comparisons" if len(pairs) > 1 else ""
    noun = "learning rate" if term else "starting level"
    if clear:
        return f"Students {', and those '.join(clear)}{allowing}."
    if len(others) > 1:
        return f"No group's {noun} clearly differs from that of '{first}'{allowing}."
    gap = _with_interval(fit.fixed[group, term], uncertainty.margins[group, term], units[term])
    return (
        f"There is no clear difference in {noun}: '{fit.groups[group]}' minus '{first}' is {gap}."
    )


def _needs(rates: LearningRates, group: int) -> str:
    tries, goal = rates.group_tries()[0, group], f"{rates.target:.0%}"
    if tries == 0:
        return f"are at {goal} from the first try"
    if np.isnan(tries):
        curve = rates.practice.fitted[group]
        tried = counted(np.isfinite(curve).sum(), "try", "tries")
        return f"get to {np.fmax.reduce(curve):.0%} in {tried}, short of {goal}"
    return f"need about {counted(max(round(tries), 1), 'try', 'tries')} to reach {goal}"


def _spread(rates: LearningRates) -> str:
    deviations, (low, high) = rates.fit.deviations[0], rates.uncertainty.deviation_limits[:, 0]
    (lower_start, lower_rate), (upper_start, upper_rate) = rates.middle_half()
    ranges = (
        f"from {expit(lower_start):.0%} to {expit(upper_start):.0%} correct",
        f"from {lower_rate:z.3f} to {upper_rate:z.3f} {RATE_UNITS[rates.fit.shape]}",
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
