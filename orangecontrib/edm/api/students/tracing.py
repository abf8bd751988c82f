"""Knowledge tracing as Orange learners: each step is predicted from the student's earlier ones."""

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.steps import STUDENT_FOLD
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.history import missing_tries, with_history
from orangecontrib.edm.core.students.models.bkt import BKTFit, BKTOptions, fit_bkt
from orangecontrib.edm.core.students.models.levels import LevelsFit, fit_levels
from orangecontrib.edm.core.students.models.pfa import PFAFit, fit_pfa
from orangecontrib.edm.core.students.models.tracer import TracerFit, fit_tracer
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.words import counted

MOST_WITH_GAPS = 0.05  # as a share of steps; DataShop's own counts skip a few
MOST_HISTORY_MISSING = 0.2  # as a share of earlier tries; leaving out a question or two loses less


class TracingModel(StudentModel):
    """A model that needs each student's earlier answers in the table that it predicts.

    Test and Score and Data Sampler scatter a student's rows between training and test data. So,
    until it is saved, the model fills gaps in a history from the steps that it was fitted to.
    """

    fitted_steps: Steps | None = None
    fitted_ids: np.ndarray  # Orange numbers a table's rows in one run, and samples keep the numbers

    def chances(self, data: Table) -> tuple[np.ndarray, list[str]]:
        steps = whole = self.steps_of(data)
        missing = missing_tries(steps)
        if self.fitted_steps is not None and not np.array_equal(self.fitted_ids, data.ids):
            ids = self.fitted_ids
            # First tries show no gap, yet Tracer needs the answers on other skills before them.
            same_table = bool(((ids.min() <= data.ids) & (data.ids <= ids.max())).any())
            if same_table or (missing > 0).any():
                whole = with_history(steps, self.fitted_steps, same_table=same_table)
                missing = missing_tries(whole)[: len(missing)]
        notes = [self.describe_unseen(steps)]
        if np.count_nonzero(missing > 0) > MOST_WITH_GAPS * len(missing):
            share = missing.clip(0).sum() / (steps.opportunities - 1).sum()
            notes.append(
                f"{(missing > 0).mean():.0%} of the rows come without some of their student's "
                f"earlier answers, so {self.name} knows less than it could. Keep whole students: "
                f"split by '{STUDENT_FOLD}', or use Compare Student Models."
            )
            # Rows with no outcome come from Orange's Predictions, which shows errors only.
            if not data.domain.class_vars and share > MOST_HISTORY_MISSING:
                raise InputError(notes[-1])
        if np.count_nonzero(missing < 0) > MOST_WITH_GAPS * len(missing):
            notes.append(
                f"Some tries stand in the data more than once, so {self.name} may take an answer "
                "for an earlier one. Sample without replacement, and join files in Step Log."
            )
        return self.fit.predict(whole)[: len(steps)], list(filter(None, notes))

    def finding(self) -> str:
        return f"{super().finding()} Connect Mastery to see what each student knows now."


class TracingLearner(StudentLearner):
    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        steps = self.read_steps(data)
        model = self.make_model(data, self.fit_steps(steps, None, progress))
        model.fitted_steps, model.fitted_ids = steps, data.ids
        return model


class LevelsModel(TracingModel):
    stored_kind, fit_type = "levels", LevelsFit


class LevelsLearner(TracingLearner):
    """Levels: each student has a general level and one for each skill, which drift and may jump.

    It allows for hard questions, part marks and the time since a skill was last met. It has no
    settings, and it is the one model whose estimates come with intervals.

    Examples
    --------
    >>> LevelsLearner()(read_datashop(sample_path(), "Textbook"))
    <Levels on Textbook>
    """

    name, __returns__, fit_steps = "Levels", LevelsModel, staticmethod(fit_levels)


class TracerModel(TracingModel):
    stored_kind, fit_type = "tracer", TracerFit


class TracerLearner(TracingLearner):
    """Tracer: logistic regression on how much better or worse than expected a student has done.

    It weighs recent answers most: overall, on the step's KCs and on its item. It has no settings.

    Examples
    --------
    >>> TracerLearner()(read_datashop(sample_path(), "Textbook"))
    <Tracer on Textbook>
    """

    name, __returns__, fit_steps = "Tracer", TracerModel, staticmethod(fit_tracer)


class BKTModel(TracingModel):
    stored_kind, fit_type = "bkt", BKTFit

    def notes(self) -> list[str]:
        values = self.fit.kc_parameters()
        reversed_kcs = (values["Guess"] + values["Slip"] >= 1).sum()
        note = (
            f"On {counted(reversed_kcs, 'skill')}, a right answer is no sign of knowing, since "
            "guess and slip add up to 1 or more."
        )
        return super().notes() + ([note] if reversed_kcs else [])


class BKTLearner(TracingLearner):
    """Bayesian Knowledge Tracing: a student either knows a KC or not, and may learn it at each try.

    Parameters
    ----------
    forgets : whether a KC that is known may be forgotten.
    max_guess, max_slip : upper bounds. With both at 1, the fit is plain maximum likelihood.

    Examples
    --------
    >>> model = BKTLearner(max_guess=0.3)(read_datashop(sample_path(), "Textbook"))
    >>> bool(model.kc_table().get_column("Guess").max() <= 0.3)
    True
    """

    __returns__ = BKTModel

    def __init__(
        self, forgets: bool = False, max_guess: float = 0.5, max_slip: float = 0.5
    ) -> None:
        super().__init__()
        self.name = "BKT with forgetting" if forgets else "BKT"
        self.forgets, self.max_guess, self.max_slip = forgets, max_guess, max_slip

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> BKTFit:
        options = BKTOptions(forgets=self.forgets, max_guess=self.max_guess, max_slip=self.max_slip)
        return fit_bkt(steps, train, progress, options)


class PFAModel(TracingModel):
    stored_kind, fit_type = "pfa", PFAFit

    def notes(self) -> list[str]:
        values = self.fit.kc_parameters()
        reversed_kcs = (values["Success"] < values["Failure"]).sum()
        note = (
            f"On {counted(reversed_kcs, 'skill')}, a wrong answer raises the next chance more than "
            "a right one does. Use Tracer to compare students."
        )
        return super().notes() + ([note] if reversed_kcs else [])


class PFALearner(TracingLearner):
    """Performance Factors Analysis: logistic regression on earlier successes and failures by KC.

    Examples
    --------
    >>> PFALearner()(read_datashop(sample_path(), "Textbook"))
    <PFA on Textbook>
    """

    name, __returns__, fit_steps = "PFA", PFAModel, staticmethod(fit_pfa)
