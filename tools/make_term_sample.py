"""Write the bundled simulated term and its skills sheet: ``python -m tools.make_term_sample``."""

from pathlib import Path

from tests.simulated_term import simulate_term, write_term

DATASETS = Path(__file__).parents[1] / "orangecontrib/edm/datasets"

if __name__ == "__main__":
    paths = DATASETS / "simulated_term.xlsx", DATASETS / "simulated_term_skills.csv"
    write_term(simulate_term(seed=1), *paths)
