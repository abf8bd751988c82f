"""Simulated files with all the columns of real ones, and as many distinct names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities, opportunity_cells
from tests.simulated_steps import simulate_steps

ROWS_AT_A_TIME = 200_000


def write_steps(path, quoted=False, **options):
    """A student-step export with three KC models. `options` are those of `simulate_steps`."""
    simulation, random = simulate_steps(**options), np.random.default_rng(options["seed"])
    steps = simulation.steps
    single = np.arange(len(steps.correct)) % options["steps_each"] + 1
    unique = count_opportunities(steps.students.codes, StepKCs.parse(simulation.items))
    opportunities = opportunity_cells(steps.kcs, steps.opportunities)

    def columns(rows):
        right, start = steps.correct[rows] == 1, _times(rows)
        duration = _text(random.geometric(0.06, len(rows)))
        student, level, problem, view, step = _keys(simulation, rows)
        rate = _text(random.random(len(rows)).round(4))
        models = {
            "Default": (_cells(simulation.kc_cells, rows), _cells(opportunities, rows)),
            "Single-KC": ("Single-KC", single[rows]),
            "Unique-step": (_cells(simulation.items, rows), unique[rows]),
        }
        table = {
            "Row": rows + 1,
            "Sample": "All Data",
            "Anon Student Id": student,
            "Problem Hierarchy": _join("Unit lesson ", level, ", Section practice"),
            "Problem Name": problem,
            "Problem View": view,
            "Step Name": step,
            "Step Start Time": start,
            "First Transaction Time": _times(rows + 0.3),
            "Correct Transaction Time": _times(rows + 0.6),
            "Step End Time": _times(rows + 0.6),
            "Step Duration (sec)": duration,
            "Correct Step Duration (sec)": pc.if_else(right, duration, "."),
            "Error Step Duration (sec)": pc.if_else(right, ".", duration),
            "First Attempt": pc.if_else(right, "correct", "incorrect"),
            "Incorrects": ~right * random.geometric(0.5, len(rows)),
            "Hints": ~right * random.poisson(0.5, len(rows)),
            "Corrects": "1",
            "Condition": ".",
        }
        for name, (kcs, counts) in models.items():
            table |= {f"KC ({name})": kcs, f"Opportunity ({name})": counts}
            table[f"Predicted Error Rate ({name})"] = rate
        return table

    _write(path, len(steps.correct), columns, quoted)


def write_transactions(path, **options):
    """A transaction export, in which a wrong first attempt is followed by a right one."""
    simulation, random = simulate_steps(**options), np.random.default_rng(options["seed"])
    correct = simulation.steps.correct.astype(int)
    steps = np.repeat(np.arange(len(correct)), 2 - correct)
    attempts = 1 + (np.diff(steps, prepend=-1) == 0)
    listed = [[*cell.split("~~"), "", ""] for cell in simulation.kc_cells.names]

    def columns(rows):
        of = steps[rows]
        student, level, problem, view, step = _keys(simulation, of)
        right = (correct[of] == 1) | (attempts[rows] == 2)
        table = {
            "Row": rows + 1,
            "Sample Name": "All Data",
            "Transaction Id": _join(*(random.integers(10**15, 10**16, len(rows)) for _ in "12")),
            "Anon Student Id": student,
            "Session Id": _join("session-408d5ed7:10e14be5d3a:", of // 200),
            "Time": _times(rows),
            "Time Zone": "UTC",
            "Duration (sec)": random.geometric(0.06, len(rows)),
            "Student Response Type": "ATTEMPT",
            "Tutor Response Type": "RESULT",
            "Level (Unit)": level,
            "Level (Section)": "practice",
            "Problem Name": problem,
            "Problem View": view,
            "Problem Start Time": _times(rows - attempts[rows]),
            "Step Name": step,
            "Attempt At Step": attempts[rows],
            "Outcome": pc.if_else(right, "CORRECT", "INCORRECT"),
            "Selection": step,
            "Action": "UpdateTextField",
            "Input": random.integers(1000, size=len(rows)),
            "Feedback Text": pc.if_else(right, "Well done.", "Not quite. Look at the picture."),
            "KC (Single-KC)": "Single-KC",
            "KC (Unique-step)": _cells(simulation.items, of),
            "School": "Simulated",
        }
        for place in range(3):  # spaces keep the headings apart here, and are not read
            names = pa.array([kcs[place] for kcs in listed])
            table["KC (Default)" + " " * place] = names.take(simulation.kc_cells.codes[of])
            table["KC Category (Default)" + " " * place] = ""
        return table

    _write(path, len(steps), columns)
    return len(steps)


def write_log(path, **options):
    """A plain log with a time column, and its rows in no order."""
    simulation = simulate_steps(**options)
    shuffled = np.random.default_rng(options["seed"]).permutation(len(simulation.items))

    def columns(rows):
        rows = shuffled[rows]
        return {
            "user_id": simulation.steps.students.codes[rows],
            "item_id": simulation.items.codes[rows],
            "timestamp": _times(rows),
            "correct": simulation.steps.correct[rows].astype(int),
            "skills": _cells(simulation.kc_cells, rows),
        }

    _write(path, len(shuffled), columns)


def _keys(simulation, rows):
    """Student, level, problem, view and step. A student's views of a problem all differ."""
    students, items = simulation.steps.students.codes, simulation.items.codes[rows]
    view = rows - np.searchsorted(students, students[rows]) + 1
    return (
        _join("Stu_0bbd6b3ab76a1571b3a08ed", students[rows] + 10**8),
        items // 200,
        _join("simulated_problem_", items // 5),
        view,
        _join("answer_field_", items % 5, " UpdateTextField"),
    )


def _text(values):
    return pa.array(values).cast(pa.string())


def _join(*parts):
    return pc.binary_join_element_wise(*(p if isinstance(p, str) else _text(p) for p in parts), "")


def _cells(coded, rows):
    return pa.array(coded.names[coded.codes[rows]], pa.string())


def _times(rows):
    return _text((1.2e9 + 10 * rows).astype("datetime64[s]"))


def _write(path, size, columns, quoted=False):
    style, quote = ("all_valid", '"') if quoted else ("none", "")
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=style)
    with open(path, "wb") as file:
        for start in range(0, size, ROWS_AT_A_TIME):
            rows = np.arange(start, min(start + ROWS_AT_A_TIME, size))
            table = {
                heading: pa.repeat(values, len(rows)) if isinstance(values, str) else values
                for heading, values in columns(rows).items()
            }
            if not start:
                file.write("\t".join(quote + name + quote for name in table).encode() + b"\n")
            pyarrow.csv.write_csv(pa.table(table), file, options)
