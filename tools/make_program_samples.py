"""Make the bundled exercises in Python: ``python -m tools.make_program_samples``.

The programs are model-written: they are put together at random from the pieces below, and no
student wrote any. Each verdict comes from running the exercise's tests on the program.
"""

import random
import re
import zipfile
from textwrap import indent

import yaml

from orangecontrib.edm.api.programs.reading import PROGRAM_SAMPLES
from orangecontrib.edm.api.samples import SAMPLES

PROGRAMS = 400
NOTICE = (
    "These programs are model-written, not by students. Each is in correct/ or wrong/ according "
    "to the exercise's tests, which were run on it.\n"
)


def fahrenheit(rng):
    """Read a temperature in degrees Fahrenheit, and print it in degrees Celsius."""
    mistake = pick(
        rng, none=50, whole=11, uncast=11, silent=9, brackets=6, reversed=5, floor=4, ratio=4
    )
    f = rng.choice(["f", "fahrenheit", "temp", "t", "degrees"])
    c = rng.choice(["c", "celsius", "result", "converted"])
    prompt = rng.choice(["", '"Temperature: "', '"Fahrenheit? "', '"Enter degrees F: "', '"F = "'])
    cast = {"whole": "int", "uncast": ""}.get(mistake, pick(rng, float=9, eval=1))
    style = pick(rng, nested=7, later=2, inline=1) if cast == "float" else "nested"
    lines, value = [f"{f} = input({prompt})"], f
    if style == "later":
        lines.append(f"{f} = float({f})")
    elif style == "inline":
        value = f"float({f})"
    elif cast:
        lines = [f"{f} = {cast}(input({prompt}))"]

    right = ["(F - 32) * 5 / 9", "5 / 9 * (F - 32)", "(F - 32) / 1.8", "(F - 32) * (5 / 9)"]
    formulas = {
        "brackets": ["F - 32 * 5 / 9", "5 / 9 * F - 32", "F - 32 / 1.8"],
        "reversed": ["F * 9 / 5 + 32", "F * 1.8 + 32"],
        "floor": ["(F - 32) * 5 // 9", "5 // 9 * (F - 32)"],
        "ratio": ["(F - 32) * 9 / 5", "(F - 32) * 1.8"],
    }
    formula = rng.choice(formulas.get(mistake, right))
    layout = pick(rng, stored=6, direct=2, function=1)
    if layout == "function":
        name = rng.choice(["convert", "to_celsius"])
        lines = [f"def {name}(x):", f"    return {formula.replace('F', 'x')}", "", *lines]
        formula = f"{name}(F)"
    answer = formula.replace("F", value)
    if layout != "direct" or mistake == "silent":
        lines.append(f"{c} = {answer}")
        answer = c
    if rng.random() < 0.15:
        answer = f"round({answer}, 2)"
    if mistake != "silent":
        forms = ["print(C)", "print(C)", 'print("Celsius:", C)', 'print(C, "degrees")']
        forms += ['print("It is " + str(C))', 'print(f"{C} degrees")']
        lines.append(re.sub(r"\bC\b", answer, rng.choice(forms)))
    elif answer != c or rng.random() < 0.2:
        lines.append(f"{c} = {answer}" if answer != c else c)
    return with_comment(rng, "\n".join(lines), ["Fahrenheit to Celsius", "exercise 1", "convert"])


def passes_fahrenheit(code):
    for typed, expected in {"32": 0, "212": 100, "-40": -40, "98.6": 37, "50.5": 10.278}.items():
        printed = []
        run(
            code,
            input=lambda _="", typed=typed: typed,
            print=lambda *each, to=printed: to.extend(each),
        )
        numbers = re.findall(r"-?\d+\.?\d*", " ".join(map(str, printed)))
        if not numbers or abs(float(numbers[-1]) - expected) > 0.01:
            return False
    return True


def absolutist(rng):
    """Write max_abs(l), which returns the element of largest absolute value, with its sign."""
    if rng.random() < 0.7:
        body = absolutist_loop(rng)
    else:
        body = rng.choice(rng.choices([SHORT_RIGHT, MAX_OF_ABS, SHORT_WRONG], [5, 3, 2])[0])
    guard = pick(rng, none=6, empty=1, length=1, single=1)
    guards = {
        "empty": f"if {rng.choice(['not L', 'L == []'])}:\n    return None\n",
        "length": f"if len(L) == 0:\n    return {rng.choice(['None', '0'])}\n",
        "single": "if len(L) == 1:\n    return L[0]\n",
    }
    code = f"def max_abs(L):\n{indent(guards.get(guard, '') + body, '    ')}"
    if rng.random() < 0.25:
        code += f"\n\nprint(max_abs({rng.choice(['[2, -6, 5]', '[1, -3]', '[4, 1, -2]'])}))"
    names = {
        "L": ["l", "l", "xs", "numbers"],
        "B": ["best", "m", "biggest", "result"],
        "V": ["v", "x", "n", "item"],
    }
    chosen = {key: rng.choice(options) for key, options in names.items()}
    code = re.sub(r"\b[LBV]\b", lambda name: chosen[name[0]], code)
    return with_comment(rng, code, ["greatest absolutist", "keep the sign", "exercise 2"])


SHORT_RIGHT = [
    "return max(L, key=abs)",
    "B = max(L, key=abs)\nreturn B",
    "return max(L, key=lambda V: abs(V))",
    "return sorted(L, key=abs)[-1]",
    "sizes = [abs(V) for V in L]\nreturn L[sizes.index(max(sizes))]",
    "if abs(min(L)) > max(L):\n    return min(L)\nreturn max(L)",
]
MAX_OF_ABS = ["return max(abs(L))", "return max(abs(L))", "B = max(abs(L))\nreturn B"]
SHORT_WRONG = ["return max(L)", "return max([abs(V) for V in L])", "return abs(max(L))"]


def absolutist_loop(rng):
    mistake = pick(rng, none=50, one_side=24, stores_size=16, no_abs=5, early=6, prints=5)
    loop, item = rng.choices(
        [
            ("for V in L:", "V"),
            ("for V in L[1:]:", "V"),
            ("for i in range(len(L)):", "L[i]"),
            ("for i in range(1, len(L)):", "L[i]"),
        ],
        [6, 1, 2, 1],
    )[0]
    start = "L[0]" if "1" in loop else rng.choice(["L[0]", "0"])
    new, old = f"abs({item})", "abs(B)"
    if mistake == "no_abs":
        new, old = item, "B"
    elif mistake == "one_side":
        new, old = rng.choices([(new, "B"), (item, old)], [3, 2])[0]
    test = rng.choices([f"{new} > {old}", f"{new} >= {old}", f"{old} < {new}"], [7, 1, 1])[0]
    kept = f"abs({item})" if mistake == "stores_size" else item
    end = {"early": "    return B", "prints": "print(B)"}.get(mistake, "return B")
    return f"B = {start}\n{loop}\n    if {test}:\n        B = {kept}\n{end}"


ABSOLUTIST_TESTS = {
    "mixed signs": ((2, -6, 5), -6),
    "all positive": ((1, 2, 3), 3),
    "largest first": ((-9, 4, -1), -9),
    "all negative": ((-1, -7, -3), -7),
    "with zero": ((-3, 8, 0), 8),
    "one number": ((4,), 4),
}
HIDDEN_TEST = "with zero"


def absolutist_results(code):
    """Each test's name, and what is to be said of it: nothing if it passed."""
    for name, (numbers, expected) in ABSOLUTIST_TESTS.items():
        try:
            given = run(code, print=lambda *_: None)["max_abs"](list(numbers))
        except (TypeError, ValueError) as error:
            yield name, f"{type(error).__name__}: {error}"
        else:
            yield name, "" if given == expected else f"Expected: {expected}\nGot: {given}"


def passes_absolutist(code):
    return not any(complaint for _, complaint in absolutist_results(code))


def pick(rng, **weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def with_comment(rng, code, comments):
    return (f"# {rng.choice(comments)}\n" if rng.random() < 0.2 else "") + code + "\n"


def run(code, **names):
    """Only ever given the programs made above."""
    exec(code, names)
    return names


def generate(write, passes, seed, count=PROGRAMS):
    """Programs, each with whether it passes the tests."""
    rng = random.Random(seed)
    for _ in range(count):
        code = write(rng)
        try:
            yield code, passes(code)
        except (TypeError, ValueError):
            yield code, False


EXERCISES = {
    "Fahrenheit to Celsius": (fahrenheit, passes_fahrenheit),
    "Greatest Absolutist": (absolutist, passes_absolutist),
}


def save(title, path, seed=0):
    write, passes = EXERCISES[title]
    files = {"README.txt": f"{title}\n\n{write.__doc__}\n\n{NOTICE}"}
    for number, (code, passed) in enumerate(generate(write, passes, seed), 1):
        files[f"{'correct' if passed else 'wrong'}/model_written_{number:03}.py"] = code
    write_zip(path, files)


def save_as_gradescope(path, students=44, seed=1):
    """One class's Greatest Absolutist, with its tests' results, in the shape of a download."""
    files, metadata = {}, {}
    for number, (code, _) in enumerate(generate(absolutist, passes_absolutist, seed, students), 1):
        tests = [
            {
                "name": name,
                "score": int(not complaint),
                "max_score": 1,
                "output": complaint,
                "visibility": "hidden" if name == HIDDEN_TEST else "visible",
            }
            for name, complaint in absolutist_results(code)
        ]
        files[f"submission_{number:02}/model_written.py"] = code
        metadata[f"submission_{number:02}"] = {
            ":submitters": [{":name": f"Simulated {number:02}"}],
            ":results": {"score": sum(test["score"] for test in tests), "tests": tests},
        }
    write_zip(path, files | {"submission_metadata.yml": yaml.dump(metadata)})


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    for title in EXERCISES:
        save(title, SAMPLES / PROGRAM_SAMPLES[title])
    save_as_gradescope(SAMPLES / PROGRAM_SAMPLES["Greatest Absolutist, with Tests"])
