import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from orangecontrib.edm import builtin_task, draft_task, infer_beliefs, read_action_log, read_task
from orangecontrib.edm.api.tables import to_frame
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.planning.solution import Solution
from tests.belief_tasks import maze, random_presses, without_shortcut
from tests.benchmarks.harness import (
    SHARED_DATA,
    Result,
    at_least,
    at_most,
    benchmark,
    faster,
    new_widget,
    peak_gigabytes,
    seconds,
    timing,
    widget_cost,
    widget_seconds,
)

PEER = "pymdptoolbox"
PEER_SAMPLE = 200


def peer_seconds(task, seed):
    """Value iteration to our tolerance, for a sample of hypotheses, scaled up to all of them.

    Only the peer's solving is timed. It has just the max backup, and scores no students.
    """
    from mdptoolbox.mdp import ValueIteration

    core, random = task.core, np.random.default_rng(seed)
    beliefs = np.column_stack(
        [random.integers(len(t.beliefs), size=PEER_SAMPLE) for t in core.topics]
    )
    table, (actions, live), size = (
        core.transitions.toarray(),
        core.true_moves.shape,
        len(core.states),
    )
    total = 0
    for moves in core.believed_moves(beliefs):
        transitions, rewards = np.tile(np.eye(size), (actions, 1, 1)), np.zeros((size, actions))
        transitions[:, :live], rewards[:live] = table[moves], core.rewards[moves].T
        start = time.perf_counter()
        ValueIteration(transitions, rewards, 0.95, epsilon=1e-8).run()
        total += time.perf_counter() - start
    return total / PEER_SAMPLE * core.hypotheses


def infer(task, log, **options):
    result = infer_beliefs(task, log, warn=False, **options)
    result.belief_table(), result.student_table(), result.misconception_table()
    return result


def unsolved_seconds(make_task, log, budget=3, **options):
    """The shortest time from a task that has not been solved to all the tables."""
    times = []
    while sum(times) < budget:
        task, start = make_task(), time.perf_counter()
        infer(task, log, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def within_memory():
    return at_most("Peak memory", peak_gigabytes(), 2, " GB")


@benchmark
def spaceship(seed):
    task = builtin_task()
    peer = peer_seconds(task, seed)
    ours = unsolved_seconds(builtin_task, task.simulate(1000, 6, seed), change=0)
    yield faster("1,000 students, six episodes, fixed beliefs", ours, PEER, peer, at_least=2)
    ours = unsolved_seconds(builtin_task, task.simulate(25, 6, seed, planned=True), change=0)
    yield faster("25 students, six typed plans, fixed beliefs", ours, PEER, peer, at_least=2)
    log = task.simulate(100, 6, seed, correct=0.7)
    yield timing(
        "100 students, class prior", unsolved_seconds(builtin_task, log, class_prior=True, change=0)
    )
    yield within_memory()


@benchmark
def like_for_like(seed):
    """Both solve the same hypotheses by value iteration with the max backup, on one thread."""
    tasks = {
        "Spaceship with five buttons": builtin_task(buttons=5),
        "A maze with sure moves": maze(seed),
        "A maze whose moves fail one time in five": maze(seed, slip=0.2),
    }
    with patch("orangecontrib.edm.core.beliefs.planning.policies.cpu_count", return_value=1):
        for name, task in tasks.items():
            solve = partial(Solution, task.core, Planner(backup="max"), np.ones(1))
            job = f"{name}, each of {task.core.hypotheses:,} hypotheses solved"
            with without_shortcut():
                ours = seconds(solve)
            yield faster(job, ours, PEER, peer_seconds(task, seed), at_least=2)
        task = builtin_task()
        peer, log = peer_seconds(task, seed), task.simulate(1000, 6, seed)
        solve = partial(Solution, task.core, Planner(backup="max"), np.ones(1))
        yield faster("Spaceship, solved with the shortcut", seconds(solve), PEER, peer, at_least=2)
        ours = unsolved_seconds(builtin_task, log, change=0)
        yield faster(
            "The same with six betas and 1,000 students inferred", ours, PEER, peer, at_least=2
        )


@benchmark
def no_shortcut(seed):
    for name, slip in ("sure moves", 0), ("moves that fail one time in five", 0.2):
        make = partial(maze, seed, slip=slip)
        log, peer = make().simulate(100, 1, seed), peer_seconds(make(), seed)
        job = f"4,096 hypotheses, 100 students, {name}"
        ours = unsolved_seconds(make, log, backup="max")
        yield faster(f"{job}, max backup as in the peer", ours, PEER, peer, at_least=2)
        yield timing(f"{job}, noisy backup with six betas", unsolved_seconds(make, log))
    yield within_memory()


@benchmark
def accuracy(seed):
    task = builtin_task()
    simulated = task.simulate_class(2000, 6, seed)
    found = infer(task, simulated.log, change=0).agreement(simulated.beliefs)
    yield at_least("Pressed buttons right, 2,000 students", 100 * found.agreement, 80, "%")
    yield at_most("Calibration error", found.calibration_error, 0.03)
    for name, choices in ("never landing", 8), ("landing too", 9):
        log = random_presses(task, 500, 6, task.core.actions[:choices], seed)
        sure = (infer(task, log).probabilities.max(axis=1) >= 0.9).mean()
        yield at_most(f"Random pressers, {name}, with a belief at 90%", 100 * sure, 5, "%")


@benchmark
def change_cost(seed):
    task = builtin_task()

    def cost(students, episodes, **options):
        log = task.simulate(students, episodes, seed, learners=0.5)
        # This work runs on one thread, whose clock is not disturbed by other programs.
        return seconds(lambda: infer(task, log, **options), budget=2, clock=time.thread_time)

    infer(task, task.simulate(1))
    fixed, changing = cost(1000, 6, change=0), cost(1000, 6)
    yield timing("1,000 Spaceship players, six episodes, task already solved", changing)
    yield at_most("Times the cost of fixed beliefs", changing / fixed, 6)
    fewer = cost(250, 6)
    yield at_most("Growth with four times the players", changing / fewer, 4.6)
    yield at_most("Growth with four times the episodes", cost(250, 24) / fewer, 16)
    log = task.simulate(3, 6, seed, planned=True, learners=0.5)
    fixed, changing = (unsolved_seconds(builtin_task, log, 1, change=rate) for rate in (0, None))
    yield Result(
        "Three players' typed plans, times the cost of fixed beliefs", f"{changing / fixed:.2g}"
    )
    yield within_memory()


def held_beliefs(result, simulated):
    """By (student, belief): those that were truly held at the end."""
    last = to_frame(simulated.beliefs).drop_duplicates(["Student", "Topic"], keep="last")
    labels = (last["Topic"] + ": " + last["Belief"]).to_numpy().reshape(len(result.names), -1, 1)
    return (labels == np.array(result.labels, dtype=object)).any(axis=1)


def real_flags(result, simulated):
    """How many true misconceptions about pressed actions are flagged, and have the odds for it."""
    inference, is_held = result.inference, held_beliefs(result, simulated)
    is_pressed = (inference.times_tried > 0)[:, inference.task.topic_of]
    by_odds = (inference.probabilities >= 0.75) & (inference.factors >= 3) & is_pressed
    by_odds &= inference.task.is_misconception & (inference.fit > 0)[:, None]
    return (inference.is_flagged & is_held).sum(), (by_odds & is_held).sum()


def flagged_percent(result):
    return 100 * result.inference.is_flagged.any(axis=1).mean()


def learners_and_steady_players(name, students, seed, betas):
    task = builtin_task(name)
    learners, steady, mixed = (
        task.simulate_class(students, 6, seed, betas=betas, learners=share) for share in (1, 0, 0.5)
    )
    job = f"{name}, beta {betas or 'mixed'}"
    result, fixed = infer(task, learners.log), infer(task, learners.log, change=0)
    was = f"{flagged_percent(fixed):.0f}% with fixed beliefs"
    yield at_most(f"{job}: learners flagged ({was})", flagged_percent(result), 15, "%")

    result, fixed = infer(task, steady.log), infer(task, steady.log, change=0)
    after, before = (each.agreement(steady.beliefs).agreement for each in (result, fixed))
    yield at_most(f"{job}: steady players' agreement falls by", before - after, 0.01)
    kept = 100 * real_flags(result, steady)[0] / real_flags(fixed, steady)[1]
    yield at_least(f"{job}: their real misconceptions still flagged", kept, 90, "%")

    result, fixed = infer(task, mixed.log), infer(task, mixed.log, change=0)
    error = result.agreement(mixed.beliefs).calibration_error
    yield at_most(f"{job}: calibration error when half learn", error, 0.03)
    kept = 100 * real_flags(result, mixed)[0] / real_flags(fixed, mixed)[1]
    yield Result(f"{job}: real misconceptions still flagged when half learn", f"{kept:.0f}%")


@benchmark(large=True)
def learning(seed):
    for name, students in ("negative numbers", 3000), ("spaceship", 600):
        for betas in 2, None:
            yield from learners_and_steady_players(name, students, seed, betas)
    for name, choices in ("negative numbers", 5), ("spaceship", 8), ("spaceship", 9):
        task = builtin_task(name)
        log = random_presses(task, 300, 6, task.core.actions[:choices], seed)
        flagged = flagged_percent(infer(task, log))
        yield at_most(f"{name}: random pressers of {choices} actions flagged", flagged, 5, "%")


@benchmark(large=True)
def corrections(seed):
    keys = ["Student", "Topic", "Belief"]
    for name, students in ("equations", 1000), ("negative numbers", 1000), ("spaceship", 200):
        task = builtin_task(name)
        simulated = task.simulate_class(students, 6, seed, learners=0.5)
        told = to_frame(infer(task, simulated.log).belief_table()).query("Note == 'corrected'")
        held = told.merge(to_frame(simulated.beliefs), on=keys)["Episode"]
        first, last = ((held == episode).sum() / len(told) for episode in "16")
        measured = f"{first - last:.0%} true, {last:.0%} still held, of {len(told)}"
        yield Result(f"{name}: beliefs called corrected", measured)
    simulated = task.simulate_class(600, 6, seed, learners=0.5, correct=0.7)
    for class_prior in False, True:
        found = infer(task, simulated.log, class_prior=class_prior).agreement(simulated.beliefs)
        job = f"{name}, half learning, 70% right at first, class prior {class_prior}"
        yield at_most(f"{job}: calibration error", found.calibration_error, 0.03)


@benchmark(large=True)
def accuracy_by_setting(seed):
    cases = [
        ("spaceship", 20_000, 6, {}, {}),
        ("spaceship", 4000, 6, {"longest": 20}, {}),
        *(("spaceship", 1000, 6, {"betas": beta}, {}) for beta in (0.25, 1, 8)),
        ("spaceship", 1000, 1, {}, {}),
        ("spaceship", 60, 6, {"planned": True}, {}),
        *(("spaceship", 300, 6, {"correct": 0.8}, {"class_prior": on}) for on in (False, True)),
        ("microbe", 4000, 3, {}, {}),
        ("negative numbers", 4000, 8, {}, {}),
    ]
    for name, students, episodes, simulation, options in cases:
        task = builtin_task(name)
        simulated = task.simulate_class(students, episodes, seed, **simulation)
        found = infer(task, simulated.log, change=0, **options).agreement(simulated.beliefs)
        yield Result(
            f"{name}, {students:,} students, {episodes} episodes, {simulation | options}",
            f"{found.agreement:.1%} right, {found.confidence:.1%} confidence, "
            f"calibration error {found.calibration_error:.3f}",
        )


def children(suffix=""):
    folder = SHARED_DATA / "answers" / "as_a_task"
    task = read_task(folder / f"task{suffix}.csv", folder / "beliefs.csv", warn=False)
    return task, pd.read_csv(folder / f"log{suffix}.csv", dtype=str)


def with_learners(log, task, learners):
    """Those children follow every faulty rule in their first eight answers, and none after."""
    is_right = to_frame(task.task_sheet()).query("next == 'right'").set_index("state")["action"]
    faulty = to_frame(task.beliefs_sheet()).query("next == 'right'").set_index("state")["action"]
    is_early = log["episode"].astype(int) <= 8
    planted = log["state"].map(faulty).where(is_early, log["state"].map(is_right))
    return log.assign(action=planted.where(log["student"].isin(learners), log["action"]))


@benchmark(real_data=True)
def real_children(seed):
    task, log = children()
    result, flagged = infer(task, log), int(infer(*children("_other")).figures()["Flagged"])
    yield Result("120 children", str(result.figures()))
    yield at_least(
        "Flagged with an action 'other'", flagged, 0.85 * int(result.figures()["Flagged"])
    )
    corrected = []
    for run in range(20):
        mixed = log.sample(frac=1, random_state=seed + run).sort_values("student", kind="stable")
        mixed["episode"] = mixed.groupby("student").cumcount() + 1
        corrected.append(int(infer(task, mixed).figures()["Corrected"]))
    yield at_most("The most corrected, in 20 shuffled orders", max(corrected), 3)
    learners = log["student"].unique()[:9]
    told = to_frame(infer(task, with_learners(log, task, learners)).student_table())
    found = (told.set_index("Student")["Corrected Count"][learners] > 0).sum()
    yield at_least("Of nine planted learners, found", found, 9)

    coded = pd.read_csv(SHARED_DATA / "answers" / "fractions_coded.csv")
    topics = {"add": "adding", "multiply": "multiplying", "divide": "dividing"}
    coded["Topic"] = coded["Misconception"].str.split(":").str[0].map(topics)
    coded["Student"] = "c" + coded["Student"].astype(str)
    rules = to_frame(task.beliefs_sheet()).query("next == 'right'")
    answers = log.merge(rules[["topic", "state", "action"]], on="state", suffixes=("", " by rule"))
    right = to_frame(task.task_sheet()).query("next == 'right'")
    is_wrong = ~(answers["state"] + answers["action"]).isin(right["state"] + right["action"])
    # The plain baseline counts a wrong answer once, and twice if it is the rule's.
    answers["Follows"] = 1 * is_wrong + (answers["action"] == answers["action by rule"])
    cells = to_frame(result.belief_table()).query("Correct == 'no'").set_index(["Student", "Topic"])
    cells["Coded"] = coded.groupby(["Student", "Topic"])["Coded"].mean()
    cells["Count"] = (
        answers.groupby(["student", "topic"])["Follows"].mean().rename_axis(cells.index.names)
    )
    for name in "Probability", "Count":
        area = roc_auc_score(cells["Coded"] >= 0.5, cells[name])
        yield Result(f"{name}: AUC against the rule being coded in half the answers", f"{area:.2f}")
    is_flagged = cells["Note"] == "flagged"
    yield Result(
        "Flags whose rule was coded at all",
        f"{(cells['Coded'][is_flagged] > 0).mean():.0%} of {is_flagged.sum()}",
    )


@benchmark
def recovering_players(seed):
    for name, betas in product(("equations", "negative numbers"), (2, None)):
        task = builtin_task(name)
        simulated = task.simulate_class(1000, 10, seed, betas=betas, recovering=0.5)
        truth = to_frame(simulated.students)
        for change in None, 0:
            result = infer(task, simulated.log, change=change)
            is_found = (result.inference.is_flagged & held_beliefs(result, simulated)).any(axis=1)
            found = pd.Series(is_found)[truth["True Misconceptions"] > 0].groupby(truth["Recovers"])
            job = f"{name}, beta {betas or 'mixed'}, change {change}"
            for kind, share in zip(("stubborn", "recovering"), 100 * found.mean(), strict=True):
                if change is None:
                    yield at_least(f"{job}: {kind} players found", share, 85, "%")
                else:
                    yield Result(f"{job}: {kind} players found", f"{share:.0f}%")


@benchmark(real_data=True)
def real_maze(_seed):
    folder = SHARED_DATA / "maze"
    read = partial(read_task, folder / "task.csv", folder / "beliefs.csv")
    yield timing("Reading the sheets", seconds(read))
    yield timing("160 people, 128 hypotheses", unsolved_seconds(read, folder / "log.csv", 1))


@benchmark
def files(seed):
    task = builtin_task()
    with tempfile.TemporaryDirectory() as folder:
        book, path = Path(folder, "task.xlsx"), Path(folder, "log.csv")
        yield timing("Saving the spaceship's sheets", seconds(lambda: task.save(book)))
        yield timing("Reading them", seconds(lambda: read_task(book)))
        for students in 1000, 10_000:
            log = builtin_task("negative numbers").simulate(students, 10, seed)
            names = [variable.name for variable in log.domain]
            pd.DataFrame({name: log.get_column(name) for name in names}).to_csv(path, index=False)
            yield timing(
                f"Reading a log of {len(log):,} rows", seconds(lambda: read_action_log(path))
            )
            yield timing("Drafting a task from it", seconds(lambda: draft_task(path, book)))


def through_widgets(name, students, seed, **simulated):
    from orangecontrib.edm.widgets.owmdpbeliefinference import OWMDPBeliefInference
    from orangecontrib.edm.widgets.owmdptask import OWMDPTask

    task, job = builtin_task(name), f"{name}, {students:,} students{', planning' * bool(simulated)}"
    options = {"students": students, "seed": seed, **simulated}
    choices = {"task": name, "log": "simulate", "player": "Me", "experiment": False}
    source = new_widget(OWMDPTask, choices=choices, simulation=options)
    script = seconds(lambda: task.simulate_class(**options))
    yield widget_cost(f"MDP Task: {job}", source, source.restart, script)

    log, widget = source.result.log, new_widget(OWMDPBeliefInference)
    infer(task, log[:1])
    widget.set_task(task)
    widget.set_log(log)
    script = seconds(lambda: infer(task, log))
    yield widget_cost(f"MDP Belief Inference, solved: {job}", widget, widget.restart, script)
    widget.panel.job.shutdown()


@benchmark
def widgets(seed):
    for students in 100, 1000:
        yield from through_widgets("spaceship", students, seed)
    yield from through_widgets("microbe", 1000, seed)
    yield from through_widgets("negative numbers", 10_000, seed)
    yield from through_widgets("negative numbers", 300, seed, planned=True)


@benchmark
def play(seed):
    from orangecontrib.edm.widgets.owmdpbeliefinference import OWMDPBeliefInference

    task, widget = builtin_task(), new_widget(OWMDPBeliefInference)
    log, times = task.simulate(1, 6, seed, betas=2), []
    widget.set_task(task)
    for moves in range(len(log) - 10, len(log)):
        widget.set_log(log[:moves])
        times.append(widget_seconds(widget, widget.handleNewSignals)[0])
    yield timing("The first move in Play, which solves the task", times[0])
    yield timing("Each later move, until its posterior is drawn", np.median(times[1:]))
    widget.panel.job.shutdown()


@benchmark(large=True)
def large_class(seed):
    yield from through_widgets("spaceship", 10_000, seed)
    yield within_memory()
