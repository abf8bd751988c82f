"""A fitted AFM or AFM+S as an Orange model."""

import warnings
from typing import Any, Self

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table

from orangecontrib.edm.api.steps import READER_HINT, active_kc_model, kc_model_names
from orangecontrib.edm.api.students import parameters
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.models.afm.assessment import Assessment
from orangecontrib.edm.core.students.models.afm.model import Fit
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.stored import PlainData, Stored


class UnseenWarning(UserWarning):
    """Predictions were made for students or KCs that the model was not fitted to."""


class AFMModel(Stored, Model):
    """Predicts any step table, finding students and KCs by name. It holds none of the steps.

    Attributes
    ----------
    kc_model : the name of the KC model that it was fitted to.
    objective, log_likelihood, aic, bic, converged : the log likelihood is without the penalties.
    """

    stored_kind = "afm"

    def __init__(
        self,
        domain: Domain,
        *,
        name: str,
        kc_model: str,
        fit: Fit,
        assessment: Assessment,
        left_out: int,
    ) -> None:
        super().__init__(domain)
        self.name, self.kc_model, self.left_out = name, kc_model, left_out
        self.fit, self.assessment = fit, assessment
        self.objective, self.log_likelihood = fit.objective, fit.log_likelihood
        self.aic, self.bic, self.converged = fit.aic, fit.bic, fit.converged

    def __repr__(self) -> str:
        return f"<{self.name} on {self.kc_model}>"

    def to_stored(self) -> PlainData:
        fit, assessment = dict(vars(self.fit)), dict(vars(self.assessment))
        for fields, name in ((fit, "weights"), (assessment, "estimates"), (assessment, "errors")):
            fields[name] = self.fit.blocks(fields[name])._asdict()
        own = {name: getattr(self, name) for name in ("domain", "name", "kc_model", "left_out")}
        return own | {"fit": fit, "assessment": assessment}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        fit, assessment = dict(data["fit"]), dict(data["assessment"])
        for fields, name in ((fit, "weights"), (assessment, "estimates"), (assessment, "errors")):
            fields[name] = np.concatenate(list(fields[name].values()))
        parts: PlainData = {"fit": Fit(**fit), "assessment": Assessment(**assessment)}
        return cls(**data | parts)

    def kc_table(self) -> Table:
        return parameters.kc_table(self.fit, self.assessment)

    def student_table(self) -> Table:
        return parameters.student_table(self.fit, self.assessment)

    def prediction_table(self, data: Table) -> Table:
        """The steps with the model's chance of success and its error rate, as metas."""
        return self.with_chances(data, self.fit.predict(self.steps_of(data)))

    def with_chances(self, data: Table, chance: np.ndarray) -> Table:
        columns = {f"{self.name} (correct)": chance, f"{self.name} (error rate)": 1 - chance}
        return with_metas(data, columns)

    def summary(self) -> dict[str, str]:
        """The fit in a few labelled figures."""
        fit = self.fit
        return {
            "KC model": self.kc_model,
            "Steps": f"{fit.steps:,}",
            "Students": f"{len(fit.students):,}",
            "KCs": f"{len(fit.kcs):,}",
            "Log likelihood": f"{self.log_likelihood:,.2f}",
            "AIC": f"{self.aic:,.2f}",
            "BIC": f"{self.bic:,.2f}",
            "Converged": f"{'yes' if self.converged else 'no'}, {fit.iterations} iterations",
        }

    def notes(self) -> list[str]:
        """What a reader of the parameters should know, in sentences."""
        estimates = self.fit.blocks(self.assessment.estimates)
        open_kcs = int((np.isnan(estimates.intercept) | np.isnan(estimates.slope)).sum())
        notes = {
            f"{self.left_out:,} row(s) with no student, KC or outcome were not fitted.": (
                self.left_out
            ),
            f"{open_kcs:,} KC(s) have a value that is not estimable; the notes say why.": open_kcs,
            "The data show no slips, so this is in effect AFM.": (
                np.isnan(estimates.overall_slip).any()
            ),
            "With this many KCs, standard errors are approximate and on the small side.": (
                not self.assessment.errors_are_exact
            ),
        }
        return [note for note, applies in notes.items() if applies]

    def steps_of(self, data: Table) -> Steps:
        """The data under the model's own KC model, or under one that has the same KCs."""
        if self.kc_model in kc_model_names(data.domain):
            return coded_steps(data, self.kc_model, outcomes=False)
        steps = coded_steps(data, outcomes=False)
        other = active_kc_model(data.domain)
        if other != self.kc_model and 0 < len(steps.kcs.names) == self.fit.unseen(steps)[1]:
            raise InputError(
                f"The model was fitted to the KC model '{self.kc_model}', which shares no KC with "
                f"the data's '{other}'. Choose the same KC model for both."
            )
        return steps

    def data_to_model_domain(self, data: Table, *_args: Any, **_options: Any) -> Table:
        # Converting would turn a missing or renamed column into blanks, without a word.
        return data

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        steps = self.steps_of(data)
        if note := self.describe_unseen(steps):
            warnings.warn(note, UnseenWarning, stacklevel=3)
        chance = self.fit.predict(steps)
        by_value = {"correct": chance, "incorrect": 1 - chance}
        chances = np.column_stack([by_value[value] for value in self.domain.class_var.values])
        return np.where(np.isnan(chance), np.nan, chances.argmax(axis=1)), chances

    def predict(self, _features: np.ndarray) -> np.ndarray:
        raise InputError(f"{self.name} predicts step tables, not bare features. {READER_HINT}")

    def describe_unseen(self, steps: Steps) -> str:
        """How many of the students and KCs are new to the model; empty if none is."""
        students, kcs = self.fit.unseen(steps)
        if not students and not kcs:
            return ""
        return (
            f"{self.name} has not seen {students:,} of the students and {kcs:,} of the KCs, "
            "and takes each to be average."
        )
