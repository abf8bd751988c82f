"""Any student model as an Orange learner, and as the Orange model that the learner returns."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from Orange.base import Learner, Model
from Orange.data import Domain, Table

from orangecontrib.edm.api.steps import (
    READER_HINT,
    active_kc_model,
    as_step_table,
    kc_columns,
    kc_model_names,
    outcome_variable,
    require_column,
)
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.tables import make_table, with_metas
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.interface import StudentFit
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.stored import PlainData, Stored


class UnseenWarning(UserWarning):
    """Predictions were made without having seen some students, KCs or earlier answers.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", UnseenWarning)
    """


class StudentModel(Stored, Model):
    """Predicts any step table, finding students and KCs by name. Saved, it holds no steps.

    A subclass names its `stored_kind` and its `fit_type`, whose fields are what is saved.

    Attributes
    ----------
    kc_model : the name of the KC model that it was fitted to.
    log_likelihood, aic, bic, converged : the log likelihood is without any penalties.
    kc_notes, doubtful_kcs : for each of `fit.kcs`, any remark, and whether its values say little.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> model = PFALearner()(steps)
    >>> model(steps, model.Probs).shape == (len(steps), 2)
    True
    >>> model.kc_table().name
    'KC Parameters'
    """

    fit_type: ClassVar[type[StudentFit]]

    def __init__(
        self, domain: Domain, *, name: str, kc_model: str, fit: Any, left_out: int
    ) -> None:
        super().__init__(domain)
        self.name, self.kc_model, self.fit, self.left_out = name, kc_model, fit, left_out
        self.log_likelihood, self.converged = fit.log_likelihood, fit.converged
        self.aic, self.bic = fit.aic, fit.bic
        self.kc_notes, self.doubtful_kcs = [""] * len(fit.kcs), np.zeros(len(fit.kcs), dtype=bool)

    def __repr__(self) -> str:
        return f"<{self.name} on {self.kc_model}>"

    def to_stored(self) -> PlainData:
        own = {name: getattr(self, name) for name in ("domain", "name", "kc_model", "left_out")}
        return own | {"fit": dict(vars(self.fit))}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        fit: Any = cls.fit_type(**data["fit"])
        return cls(**data | {"fit": fit})

    def kc_table(self) -> Table:
        return make_table("KC Parameters", {"KC": self.fit.kcs} | self.fit.kc_parameters())

    def prediction_table(self, data: Table) -> Table:
        """The steps with the model's chance of success and its error rate, as metas."""
        data = as_step_table(data)
        return self.with_chances(data, self.chances(data)[0])

    def with_chances(self, data: Table, chance: np.ndarray) -> Table:
        columns = {f"{self.name} (correct)": chance, f"{self.name} (error rate)": 1 - chance}
        return with_metas(data, columns)

    def summary(self) -> dict[str, str]:
        """The fit in a few labelled figures."""
        fit = self.fit
        scores = {"Log likelihood": self.log_likelihood, "AIC": self.aic, "BIC": self.bic}
        return {
            "Skill model": self.kc_model,
            "Answers": f"{fit.steps:,}",
            "Skills": f"{len(fit.kcs):,}",
            **{name: f"{value:,.2f}" for name, value in scores.items() if not np.isnan(value)},
            "Converged": ("yes, " if fit.converged else "no, ") + counted(fit.iterations, "round"),
        }

    def finding(self) -> str:
        """What was found, in a sentence."""
        answers, skills = counted(self.fit.steps, "answer"), counted(len(self.fit.kcs), "skill")
        return f"{self.name} was fitted to {answers} on {skills}."

    def notes(self) -> list[str]:
        """What a reader of the parameters should know, in sentences."""
        rows = counted(self.left_out, "row")
        return [f"Not fitted: {rows} with no student, skill or outcome."] if self.left_out else []

    def steps_of(self, data: Table, *, history: bool = False) -> Steps:
        """The data under the model's own KC model, or under one that has the same KCs."""
        history = history or self.fit.uses_own_answers
        if self.kc_model in kc_model_names(data.domain):
            return coded_steps(data, self.kc_model, outcomes=False, history=history)
        steps = coded_steps(data, outcomes=False, history=history)
        other = active_kc_model(data.domain)
        if other != self.kc_model and 0 < len(steps.kcs.names) == self.fit.unseen(steps)[1]:
            raise InputError(
                f"The model was fitted to '{self.kc_model}', which shares no KC (skill) with "
                f"the data's '{other}'. Choose the same skill model for both."
            )
        return steps

    def chances(self, data: Table) -> tuple[np.ndarray, list[str]]:
        """Each row's chance of success, and what the model had to assume, in sentences."""
        steps = self.steps_of(data)
        return self.fit.predict(steps), list(filter(None, [self.describe_unseen(steps)]))

    def describe_unseen(self, steps: Steps) -> str:
        """How many of the students and KCs are new to the model; empty if none is."""
        counts = zip(self.fit.unseen(steps), ("students", "skills"), strict=True)
        unseen = " and ".join(f"{count:,} of the {kind}" for count, kind in counts if count)
        return unseen and f"{self.name} has not seen {unseen}, and takes each to be average."

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if isinstance(data, pd.DataFrame):
            data = as_step_table(data)
        return super().__call__(data, ret)

    def data_to_model_domain(self, data: Table, *_args: Any, **_options: Any) -> Table:
        # Converting would turn a missing or renamed column into blanks, without a word.
        return data

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        chance, notes = self.chances(data)
        for note in notes:
            warnings.warn(note, UnseenWarning, stacklevel=3)
        by_value = {"correct": chance, "incorrect": 1 - chance}
        chances = np.column_stack([by_value[value] for value in self.domain.class_var.values])
        return np.where(np.isnan(chance), np.nan, chances.argmax(axis=1)), chances

    def predict(self, _features: np.ndarray) -> np.ndarray:
        raise InputError(f"{self.name} predicts step tables, not bare features. {READER_HINT}")


class StudentLearner(Learner):
    """Fits a step table's active KC model.

    A subclass gives its `name`, `fit_steps`, and the class of its model as `__returns__`.

    Examples
    --------
    >>> isinstance(AFMLearner(), StudentLearner), AFMLearner().uses_own_answers
    (True, False)
    """

    __returns__: ClassVar[type[StudentModel]]

    def __init__(self) -> None:
        # Orange's learners take preprocessors, which would have no effect on a student model.
        super().__init__()

    @property
    def uses_own_answers(self) -> bool:
        return self.__returns__.fit_type.uses_own_answers

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> StudentFit:
        """Fit the steps in the mask, or all. The others still count as a student's history."""
        raise NotImplementedError

    def read_steps(self, data: Table, kc_model: str | None = None) -> Steps:
        return coded_steps(data, kc_model, history=self.uses_own_answers)

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        return self.make_model(data, self.fit_steps(self.read_steps(data), None, progress))

    def make_model(self, data: Table, fit: StudentFit, **more: object) -> StudentModel:
        kc_model, left_out = active_kc_model(data.domain), len(data) - fit.steps
        return self.__returns__(
            data.domain, name=self.name, kc_model=kc_model, fit=fit, left_out=left_out, **more
        )

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> StudentModel:
        # Orange's own call would not pass the callback on, and would keep the rows in the model.
        data = as_step_table(data)
        reason = self.incompatibility_reason(data.domain)
        if reason:
            raise InputError(reason)
        # A user's subclass may override `fit_storage` as Orange declares it, with no callback.
        if progress_callback is None:
            return self.fit_storage(data)
        return self.fit_storage(data, progress_callback)

    def incompatibility_reason(self, domain: Domain) -> str | None:
        try:
            require_column(domain, "student")
            outcome_variable(domain)
            kc_columns(domain)
        except InputError as error:
            return str(error)
        return None


def chances_of_success(model: Model, data: Table) -> tuple[np.ndarray, list[str]]:
    """As `StudentModel.chances`, for Orange's own models too."""
    if isinstance(model, StudentModel):
        return model.chances(data)
    outcome = data.domain.class_var
    if model.domain.class_var != outcome:
        raise InputError(
            f"The model '{model.name}' does not predict '{outcome.name}'. "
            "Connect a model that was fitted to steps."
        )
    return model(data, Model.Probs)[:, outcome.values.index("correct")], []
