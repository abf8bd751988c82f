"""The bundled samples. None of them comes from real students."""

from pathlib import Path

from orangecontrib.edm.core.errors import InputError

SAMPLES = Path(__file__).parent.parent / "datasets"
TUTOR_SAMPLE = "simulated_tutor.txt.gz"


def sample_path(name: str = TUTOR_SAMPLE) -> str:
    """The path of a bundled sample; by default, the simulated DataShop export.

    Examples
    --------
    >>> sample_path("simulated_term.xlsx").endswith("simulated_term.xlsx")
    True
    """
    names = sorted(path.name for path in SAMPLES.iterdir())
    if name not in names:
        raise InputError(f"There is no sample '{name}'. Choose one of: {', '.join(names)}.")
    return str(SAMPLES / name)
