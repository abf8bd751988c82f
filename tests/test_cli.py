import errno
import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from pypdf import PdfReader

from orangecontrib.edm import (
    AFMSlipLearner,
    BKTLearner,
    PFALearner,
    TracerLearner,
    feedback_kit,
    mastery,
    read_datashop,
    read_program_sample,
    read_step_log,
    sample_path,
    to_frame,
)
from orangecontrib.edm.cli import main

SAMPLE = ["afm", sample_path(), "--kc-model", "Textbook"]


@pytest.mark.parametrize(
    ("report", "tables"),
    [
        ("all", ["Unstratified", "KC", "Anon"]),
        ("cv", ["Unstratified"]),
        ("kcs", ["KC"]),
        ("kcs+stu", ["KC", "Anon"]),
    ],
)
def test_reports(capsys, report, tables):
    assert (
        main(
            [
                *SAMPLE,
                "-m",
                "AFM",
                "-report",
                report,
                "-nfolds",
                "2",
                "-seed",
                "5",
                "-ft",
                "transaction",
            ]
        )
        == 0
    )
    printed = capsys.readouterr()
    assert [table.split()[0] for table in printed.out.strip().split("\n\n")] == tables
    assert "240 rows or answers left out" in printed.err


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_default_model_has_slips_and_the_scripts_values(capsys):
    main([*SAMPLE, "-report", "kcs"])
    table = AFMSlipLearner()(read_datashop(sample_path(), "Textbook")).kc_table()
    expected = [
        "simplify",
        *(f"{x:.3f}" for x in table.X[table.get_column("KC") == "simplify"][0, :4]),
    ]
    assert expected in [line.split() for line in capsys.readouterr().out.splitlines()]


def test_pictures_stay_in_their_folder_whatever_the_kc_names(tmp_path):
    names = ["../up", r"$\bad{$", "a*b", "A*B"]
    rows = [
        f"s\tP\tS\t{y}\t{kc}\t{n + 1}" for kc in names for n, y in enumerate(["hint", "correct"])
    ]
    header = "Anon Student Id\tProblem Name\tStep Name\tFirst Attempt\tKC (m)\tOpportunity (m)"
    (tmp_path / "steps.txt").write_text("\n".join([header, *rows]))
    folder = tmp_path / "new" / "curves"
    assert main(["afm", str(tmp_path / "steps.txt"), "-report", "kcs", "--plot", str(folder)]) == 0
    assert [path.parent for path in tmp_path.rglob("*.png")] == [folder] * 5
    again = ["afm", str(tmp_path / "steps.txt"), "-report", "kcs", "--plot", str(folder)]
    assert (main(again), main([*again, "--replace"])) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["afm", "absent.txt"], "absent.txt"),
        (SAMPLE[:2], "several KC models"),
        ([*SAMPLE[:3], "Other"], "Other"),
        ([*SAMPLE, "-nfolds", "500"], "fewer students than folds"),
    ],
)
def test_bad_input_is_a_message(capsys, arguments, message):
    assert main(arguments) == 1
    assert message in capsys.readouterr().err


def test_the_demo_prints_its_analysis_without_a_display(capsys, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert main(["demo"]) == 0
    assert capsys.readouterr().out.count("divide fractions") == 2


def test_piped_output_is_utf8_whatever_the_code_page(tmp_path, monkeypatch):
    path, output = tmp_path / "steps.csv", io.TextIOWrapper(io.BytesIO(), "cp1252")
    path.write_text("Anon Student Id,First Attempt,KC (M)\na,hint,πr\na,correct,πr\n", "utf-8-sig")
    monkeypatch.setattr("sys.stdout", output)
    assert main(["afm", str(path), "-m", "AFM", "-report", "kcs"]) == 0
    assert "πr".encode() in output.buffer.getvalue()


TERM = [sample_path("simulated_term.xlsx"), "--skills", sample_path("simulated_term_skills.csv")]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "learner"),
    [("Tracer", TracerLearner()), ("bkt+f", BKTLearner(forgets=True)), ("PFA", PFALearner())],
)
def test_trace_prints_the_scripts_mastery_with_its_evidence(capsys, name, learner):
    assert main(["trace", *TERM, "-m", name]) == 0
    steps = read_step_log(TERM[0], q_matrix=TERM[2])
    first = to_frame(mastery(learner(steps), steps)).iloc[0]
    line = capsys.readouterr().out.strip().split("\n\n")[1].splitlines()[2]
    wanted = first["Student"], first["KC"], first["Status"], f"{first['Chance Known']:.3f}"
    assert " ".join(line.split()).startswith(" ".join(wanted))
    assert line.endswith(first["Latest"])


def test_trace_knows_a_datashop_export(capsys):
    assert main(["trace", sample_path()]) == 1
    assert "Textbook" in capsys.readouterr().err
    assert main(["trace", *SAMPLE[1:]]) == 0
    assert "divide fractions" in capsys.readouterr().out
    assert main(["trace", *SAMPLE[1:], "--pass-mark", "50%"]) == 1


def test_class_writes_everything_and_can_leave_a_question_out(tmp_path, capsys):
    assert main(["class", *TERM, "--out", str(tmp_path), "--leave-out", "Quiz 1 Q1"]) == 0
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "student_pages.pdf",
        "mastery.png",
        "class.xlsx",
    }
    questions = pd.read_excel(tmp_path / "class.xlsx", "Questions")["Question"].tolist()
    assert "Quiz 1 Q2" in questions and "Quiz 1 Q1" not in questions
    assert capsys.readouterr().out


def test_answers_are_marked_against_a_key(tmp_path, capsys):
    (answers := tmp_path / "quiz.csv").write_text("Name,Q1,Q2\nAnn,B,C\nBo,D,D\nCy,B,D\nDi,C,C\n")
    (key := tmp_path / "key.csv").write_text("Question,Answer\nQ1,B\nQ2,D\n")
    assert main(["trace", str(answers)]) == 1
    assert "--corrections" in capsys.readouterr().err
    assert main(["trace", str(answers), "--key", str(key)]) == 0
    printed = capsys.readouterr().out.replace(" ", "")
    assert printed.index("✓✗") < printed.index("✗✓")


def test_class_takes_a_key_with_misconceptions(tmp_path, capsys):
    quiz, key = (sample_path(f"simulated_forms_{name}.csv") for name in ("quiz", "key"))
    assert main(["class", quiz, "--key", key, "--out", str(tmp_path)]) == 0
    assert "'adds the denominators' is probably held by 7 students" in capsys.readouterr().out
    sheets = pd.read_excel(tmp_path / "class.xlsx", None)
    assert {"Answers", "Misconceptions", "Groups by Misconception"} <= sheets.keys()
    texts = [page.extract_text() for page in PdfReader(tmp_path / "student_pages.pdf").pages]
    assert sum("adds the denominators" in text for text in texts) == 7
    assert "adds the denominators" in PdfReader(tmp_path / "top_five.pdf").pages[0].extract_text()


def test_feedback_names_the_line_and_refuses_a_bad_kit(tmp_path, capsys):
    feedback_kit(read_program_sample()).save(kit := tmp_path / "kit.json")
    (program := tmp_path / "mine.py").write_text("f = float(input())\nprint((g - 32) * 5 / 9)\n")
    assert main(["feedback", str(kit), str(program), "--json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert result["feedback"][0]["line"] == 2 and "g" in result["feedback"][0]["message"]
    assert main(["feedback", str(program), str(program)]) == 1
    assert "mine.py" in capsys.readouterr().err


def test_wildcards_are_expanded_in_the_order_of_their_numbers(tmp_path, capsys):
    for name, mark in ("[7b] quiz 10", 1), ("[7b] quiz 9", 0):
        (tmp_path / f"{name}.csv").write_text(f"Student,Q1,Q2\nA,{mark},{mark}\nB,0,1\n")
    assert main(["trace", str(tmp_path / "[7b] quiz *.csv")]) == 0
    assert "✗✗✓✓" in capsys.readouterr().out.replace(" ", "")
    assert main(["trace", str(tmp_path / "test *.csv")]) == 1
    assert "test *.csv" in capsys.readouterr().err


def test_a_closed_pipe_ends_quietly():
    script = "import sys; from orangecontrib.edm.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, *SAMPLE, "-m", "AFM", "-report", "kcs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        told = process.stderr.read()
    assert process.returncode == 0 and b"Error" not in told


def test_a_pipe_that_windows_closed_ends_quietly(tmp_path, monkeypatch):
    def refuse(_text):
        raise OSError(errno.EINVAL, "Invalid argument")

    with open(tmp_path / "output", "w") as output:
        monkeypatch.setattr(output, "write", refuse)
        monkeypatch.setattr("sys.stdout", output)
        assert main([*SAMPLE, "-m", "AFM", "-report", "kcs"]) == 0


def test_help_waits_for_no_large_library():
    script = """
import contextlib, sys
from orangecontrib.edm.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
print(sorted({"Orange", "numpy", "pandas"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[]\n")
