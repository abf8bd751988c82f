import io

import pytest

from orangecontrib.edm import AFMSlipLearner, read_datashop, sample_path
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
    assert "240 left out" in printed.err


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


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    path, output = tmp_path / "steps.csv", io.TextIOWrapper(io.BytesIO(), "cp1252")
    path.write_text("Anon Student Id,First Attempt,KC (M)\na,hint,πr\na,correct,πr\n", "utf-8-sig")
    monkeypatch.setattr("sys.stdout", output)
    assert main(["afm", str(path), "-m", "AFM", "-report", "kcs"]) == 0
    assert rb"\u03c0r" in output.buffer.getvalue()
