"""Independent results and simulated students for the knowledge tracing models."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from orangecontrib import edm
from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.students.history import kc_runs
from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities
from orangecontrib.edm.core.students.models.levels import estimate
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded


def real_log(shared_data, name):
    """A log as a data frame, and its training rows: the published split, or 3 students in 4."""
    frame = pd.read_csv(shared_data / f"logs/{name}.csv.gz")
    if "split" in frame:
        return frame, (frame.split == "train").to_numpy()
    return frame, pd.factorize(frame.user_id)[0] % 4 != 3


def mastered_after_five(fit, steps):
    """Among the pairs that end on five wrong answers, and on five right, the share mastered."""
    runs = kc_runs(steps)
    total = np.append(0, np.cumsum(steps.score[steps.kcs.steps[runs.order]]))
    lasts = runs.lasts[runs.lengths >= 5]
    right, entries = total[lasts + 1] - total[lasts - 4], runs.order[lasts]
    pairs = steps.students.codes[steps.kcs.steps[entries]], steps.kcs.codes[entries]
    is_mastered = estimate(fit, steps, steps.kcs.names).chance[pairs] >= fit.mastery_threshold
    return is_mastered[right == 0].mean(), is_mastered[right == 5].mean()


def cloze_errors(shared_data, learner):
    """By delay: the mean chance less the share correct, of each skill's first answer in the test.

    Every fourth student is held out, and only those count.
    """
    frame = pd.read_csv(shared_data / "logs/cloze.csv.gz")
    table, train = edm.read_step_log(frame), pd.factorize(frame.Student)[0] % 4 != 3
    assert (frame.Correct == table.Y).all()
    steps = learner.read_steps(table)
    frame["error"] = learner.fit_steps(steps, train).predict(steps) - frame.Correct
    tests = frame[~train & (frame.Session != "practice")].drop_duplicates(["Student", "Skill"])
    return tests.groupby("Delay").error.mean()


def best_lr_features(frame):
    """Best-LR (Gervet et al., 2020): item, KCs, and log counts by KC, on the item and overall."""

    def log_counts(rows, *keys):
        groups = rows.groupby(["user_id", *keys], sort=False).correct
        return np.log1p([groups.cumcount(), groups.cumsum() - rows.correct])

    frame = frame.reset_index(drop=True)
    entries = frame.assign(kc=frame.skills.str.split("~~")).explode("kc")
    places = entries.index.to_numpy(), pd.factorize(entries.kc)[0]
    by_kc = np.ones(len(entries)), *log_counts(entries.reset_index(), "kc")
    items = np.ones(len(frame)), (frame.index, pd.factorize(frame.item_id)[0])
    counts = np.vstack([log_counts(frame, "item_id"), log_counts(frame)]).T
    blocks = [items, *((values, places) for values in by_kc), counts]
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


@one_blas_thread()  # with more, its threads only wait for one another
def fit_best_lr(features, correct):
    return LogisticRegression(C=1, max_iter=1000).fit(features, correct)


def bkt_students(parameters, students, tries, seed=0):
    """Students who follow BKT. `parameters` is KCs by prior, learn, forget, guess, slip."""
    random, (prior, learn, forget, guess, slip) = (
        np.random.default_rng(seed),
        np.transpose(parameters),
    )
    shape, answers = (students, len(prior)), []
    knows = random.random(shape) < prior
    for _ in range(tries):
        answers.append(random.random(shape) < np.where(knows, 1 - slip, guess))
        knows = random.random(shape) < np.where(knows, 1 - forget, learn)
    correct = np.stack(answers, axis=1).ravel().astype(float)

    def numbered(codes, count):
        return Coded(codes, np.array([f"{index:06}" for index in range(count)], dtype=object))

    who = numbered(np.arange(students).repeat(tries * len(prior)), students)
    kcs = StepKCs.parse(numbered(np.tile(np.arange(len(prior)), students * tries), len(prior)))
    return Steps(who, kcs, count_opportunities(who.codes, kcs), correct)
