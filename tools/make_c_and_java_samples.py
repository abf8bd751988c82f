"""Make the bundled C and Java samples: ``python -m tools.make_c_and_java_samples``.

The programs are model-written: simulated students put them together from the pieces below, and
each further attempt mends one mistake. Each verdict comes from compiling the program and running
the exercise's tests on it, so this tool needs gcc and a Java development kit.
"""

import random
import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from orangecontrib.edm.api.samples import SAMPLES

#: For each file: the language, the exercises in the order of the course, and the class's size.
SHEETS = {
    "smallest_and_largest_c_model_written.csv.gz": ("c", ["Smallest and Largest"], 120),
    "average_java_model_written.csv.gz": ("java", ["Average of the Marks"], 120),
    "course_c_model_written.csv.gz": (
        "c",
        ["1 Count Full Marks", "2 Average of the Marks", "3 Smallest and Largest"],
        60,
    ),
}
#: Every exercise reads how many marks there are, and then the marks.
TESTS = [[70, 100, 45], [100, 100, 12, 99], [8], [31, 30, 64, 100], [-4, -9, -2], [55, 20]]


class Author:
    """A simulated student's habits, which stay the same from one attempt to the next."""

    def __init__(self, rng, language):
        self.java = language == "java"
        self.names = {
            "N": rng.choice(["n", "n", "count", "size"]),
            "X": rng.choice(["x", "mark", "value", "m"]),
            "I": rng.choice(["i", "i", "k"]),
            "S": rng.choice(["sum", "total", "s"]),
            "LO": rng.choice(["min", "smallest", "low"]),
            "HI": rng.choice(["max", "largest", "high"]),
            "IN": rng.choice(["in", "sc", "input", "keyboard"]),
        }
        self.loop_form = rng.choices(["from 0", "from 1", "while"], [6, 2, 2])[0]
        self.array, self.braces, self.stores = (rng.random() < p for p in (0.35, 0.6, 0.6))
        self.taste = rng.randrange(60)

    def choose(self, *options):
        return options[self.taste % len(options)]

    def read(self, target, mistakes=()):
        if self.java:
            return f"{target} = IN.nextInt();"
        return f'scanf("%d", {"" if "no &" in mistakes else "&"}{target});'

    def add(self, amount):
        short = "S++;" if amount == "1" else f"S += {amount};"
        return self.choose(short, f"S = S + {amount};", short)

    def when(self, test, action, mistakes=()):
        header = f"if ({test}){';' if 'stray ;' in mistakes else ''}"
        return [header + " {", action, "}"] if self.braces else [header, "    " + action]

    def each_mark(self, body, mistakes):
        """Statements that read the marks and do `body` for each, which calls the mark ITEM."""
        first = int(self.loop_form == "from 1")
        test = "I <= N" if first else "I < N"
        if "one short" in mistakes:
            first, test = (1, "I < N") if first or self.taste % 2 else (0, "I < N - 1")
        item, lines = "X", ["int X;"]
        if self.array:
            item = "X[I - 1]" if self.loop_form == "from 1" else "X[I]"
            lines = ["int[] X = new int[N];" if self.java else "int X[100];"]
        inside = [self.read(item, mistakes), *(line.replace("ITEM", item) for line in body)]
        if self.loop_form == "while":
            return [*lines, f"int I = {first};", f"while ({test}) {{", *inside, "I++;", "}"]
        return [*lines, f"for (int I = {first}; {test}; I++) {{", *inside, "}"]

    def show(self, form, values, mistakes):
        end = "" if "no newline" in mistakes else "%n" if self.java and self.taste % 4 else r"\n"
        return f'{"System.out." if self.java else ""}printf("{form}{end}", {values});'

    def program(self, body):
        lines = ["int N;", self.read("N"), *body]
        if self.java:
            opening = ["public class Main {", "public static void main(String[] args) {"]
            scanner = "Scanner IN = new Scanner(System.in);"
            imported = self.choose("import java.util.Scanner;", "import java.util.*;")
            lines = [imported, "", *opening, scanner, "int N = IN.nextInt();", *body, "}", "}"]
        else:
            main = self.choose("int main() {", "int main(void) {")
            lines = ["#include <stdio.h>", "", main, *lines, "return 0;", "}"]
        depth, text = 0, ""
        for line in lines:
            depth -= line == "}"
            text += ("    " * depth + line).rstrip() + "\n"
            depth += line.endswith("{")
        return re.sub(r"\b(N|X|I|S|LO|HI|IN)\b", lambda name: self.names[name[0]], text)


def count_full_marks(author, mistakes):
    """Print how many of the marks are 100."""
    test = "ITEM = 100" if "= for ==" in mistakes else author.choose("ITEM == 100", "ITEM > 99")
    loop = author.each_mark(author.when(test, author.add("1"), mistakes), mistakes)
    return ["int S = 0;", *loop, author.show("%d", "S", mistakes)]


def average(author, mistakes):
    """Print the average of the marks, with two decimals."""
    add = "S = ITEM;" if "overwrites" in mistakes else author.add("ITEM")
    ratio = author.choose("(double) S / N", "S / (double) N", "1.0 * S / N", "(double) S / N")
    if "whole division" in mistakes:
        ratio = "S / N" if author.stores else "(double) (S / N)"
    lines = ["int S = 0;", *author.each_mark([add], mistakes)]
    if author.stores:
        lines, ratio = [*lines, f"double average = {ratio};"], "average"
    return [*lines, author.show("%f" if "six decimals" in mistakes else "%.2f", ratio, mistakes)]


def smallest_and_largest(author, mistakes):
    """Print the smallest mark and the largest. Marks lie between -100 and 100."""
    limit = author.choose(100, 101, 1000)
    lower = "ITEM > LO" if "wrong way" in mistakes else author.choose("ITEM < LO", "ITEM <= LO")
    body = author.when(lower, "LO = ITEM;") + author.when("ITEM > HI", "HI = ITEM;", mistakes)
    start = [f"int LO = {limit};", f"int HI = {0 if 'starts at 0' in mistakes else -limit};"]
    return [*start, *author.each_mark(body, mistakes), author.show("%d %d", "LO, HI", mistakes)]


#: For each exercise: how it is written, its right output, and the chance of each mistake.
EXERCISES = {
    "Count Full Marks": (
        count_full_marks,
        lambda marks: f"{marks.count(100)}\n",
        {"= for ==": 0.25, "stray ;": 0.1, "one short": 0.17, "no newline": 0.25, "no &": 0.12},
    ),
    "Average of the Marks": (
        average,
        lambda marks: f"{sum(marks) / len(marks):.2f}\n",
        {"whole division": 0.35, "overwrites": 0.1, "six decimals": 0.12}
        | {"one short": 0.17, "no newline": 0.15, "no &": 0.06},
    ),
    "Smallest and Largest": (
        smallest_and_largest,
        lambda marks: f"{min(marks)} {max(marks)}\n",
        {"starts at 0": 0.3, "wrong way": 0.1, "stray ;": 0.1}
        | {"one short": 0.17, "no newline": 0.1, "no &": 0.04},
    ),
}


def attempts(language, titles, students, seed=0):
    """Rows of exercise, student, attempt and code. One student in ten gives up after each try."""
    rng = random.Random(seed)
    authors = [Author(rng, language) for _ in range(students)]
    for title in titles:
        write, _, chances = EXERCISES[title.lstrip("123 ")]
        for number, author in enumerate(authors, 1):
            mistakes = [name for name, chance in chances.items() if rng.random() < chance]
            mistakes = [name for name in mistakes if not (author.java and name == "no &")]
            rng.shuffle(mistakes)
            for attempt in range(len(mistakes) + 1):
                code = author.program(write(author, mistakes[attempt:]))
                yield title, f"Student {number:03}", attempt + 1, code
                if rng.random() < 0.1:
                    break


def c_outputs(codes, inputs, folder):
    """What each program prints for each input. They are compiled as one, which is far quicker."""
    mains = [code.replace("main(", f"main{i}(") for i, code in enumerate(codes)]
    table = ", ".join(f"main{i}" for i in range(len(codes)))
    driver = f"""#include <stdlib.h>
        int (*programs[])() = {{{table}}};
        int main(int count, char **words) {{ return programs[atoi(words[1])](); }}"""
    (folder / "all.c").write_text("".join(mains) + driver)
    subprocess.run(["gcc", "-w", "-o", "all", "all.c"], cwd=folder, check=True)
    return [
        [output([folder / "all", str(i)], folder, typed) for typed in inputs]
        for i in range(len(codes))
    ]


def java_outputs(codes, inputs, folder):
    """As `c_outputs`, in one run of Java."""
    classes = [
        code[code.index("class Main") :].replace("Main", f"Main{i}") for i, code in enumerate(codes)
    ]
    driver = """import java.util.*;
        public class All { public static void main(String[] words) throws Exception {
            Locale.setDefault(Locale.ROOT);
            for (int i = 0; i < Integer.parseInt(words[0]); i++)
                for (int test = 1; test < words.length; test++) {
                    System.setIn(new java.io.ByteArrayInputStream(words[test].getBytes()));
                    Class.forName("Main" + i).getMethod("main", String[].class)
                        .invoke(null, (Object) words);
                    System.out.print("|");
        } } }"""
    (folder / "All.java").write_text(driver + "".join(classes))
    subprocess.run(["javac", "All.java"], cwd=folder, check=True)
    printed = output(["java", "All", str(len(codes)), *inputs], folder).split("|")
    return [printed[i * len(inputs) : (i + 1) * len(inputs)] for i in range(len(codes))]


def output(command, folder, typed=""):
    return subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True).stdout


def save(path, language, titles, students):
    columns = ["Exercise", "Student", "Attempt", "Code"]
    sheet = pd.DataFrame(attempts(language, titles, students), columns=columns)
    inputs = [" ".join(map(str, [len(marks), *marks])) for marks in TESTS]
    with tempfile.TemporaryDirectory() as folder:
        run = java_outputs if language == "java" else c_outputs
        outputs = run(list(sheet["Code"]), inputs, Path(folder))
    right = [list(map(EXERCISES[title.lstrip("123 ")][1], TESTS)) for title in sheet["Exercise"]]
    verdicts = ["correct" if a == b else "incorrect" for a, b in zip(outputs, right, strict=True)]
    sheet.insert(3, "Verdict", verdicts)
    sheet.to_csv(path, index=False, compression={"method": "gzip", "mtime": 0})


if __name__ == "__main__":
    for name, recipe in SHEETS.items():
        save(SAMPLES / name, *recipe)
