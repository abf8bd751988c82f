"""Reading DataShop exports."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.step_table import Reading, make_reading
from orangecontrib.edm.api.tables import Columns, make_table, to_frame
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.datashop.export import (
    STEPS,
    DataShopOptions,
    open_export,
    own_models,
)
from orangecontrib.edm.core.logs.datashop.kc_file import apply_kc_files, read_kc_file
from orangecontrib.edm.core.logs.datashop.rollup import roll_up
from orangecontrib.edm.core.logs.datashop.step_export import read_steps
from orangecontrib.edm.core.logs.kc_model import count_kcs
from orangecontrib.edm.core.logs.step_log import named_model
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.headings import several
from orangecontrib.edm.core.tables.sheet import listed

KCFiles = PathLike | Sequence[PathLike] | None


def kc_models(
    path: PathLike, kc_model_file: KCFiles = None, *, encoding: str | None = None
) -> list[str]:
    """The names of an export's KC models, and of those in any KC model files.

    Examples
    --------
    >>> "Textbook" in kc_models(sample_path())
    True
    """
    return DataShopFiles(path, kc_model_file, DataShopOptions(encoding=encoding)).names


def read_datashop(
    path: PathLike,
    kc_model: str | None = None,
    kc_model_file: KCFiles = None,
    *,
    other_kc_models: Collection[str] | None = None,
    sample: str | None = None,
    keep_columns: Sequence[str] = (),
    day_first: bool | None = None,
    recount: bool = False,
    encoding: str | None = None,
) -> Table:
    """Read a student-step or transaction export as a step table.

    Rows left out raise a `SkippedRowsWarning`; `datashop_reading` gives the rows themselves.

    Parameters
    ----------
    kc_model : the model to make active. By default, the only one in `kc_model_file`, or the only
        one in the export besides Single-KC and Unique-step.
    kc_model_file : a KC model file, or several, whose models are added to the export's.
    other_kc_models : the further models to keep; by default, all.
    sample : the sample to read, of several. By default "All Data", or else the largest.
    keep_columns : further columns to keep, such as ``Class``. Numbers and times are typed.
    day_first : whether 01/02/2024 is in February. By default the file must show which.
    recount : count opportunities afresh, and ignore those in the export.
    encoding : the code page of text that is not Unicode, such as "cp1251".

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> steps.domain.class_var.values
    ('incorrect', 'correct')
    """
    return datashop_reading(
        path,
        kc_model,
        kc_model_file,
        other_kc_models=None if other_kc_models is None else several(other_kc_models),
        options=DataShopOptions(sample, several(keep_columns), day_first, recount, encoding),
    ).data_with_warning()


def datashop_reading(
    path: PathLike,
    kc_model: str | None = None,
    kc_model_file: KCFiles = None,
    *,
    other_kc_models: Collection[str] | None = None,
    options: DataShopOptions | None = None,
    progress: Progress = no_progress,
) -> Reading:
    """As `read_datashop`, with the skipped rows and the reader's notes.

    Examples
    --------
    >>> reading = datashop_reading(sample_path(), "Textbook")
    >>> sum(reading.reasons.values())
    240
    """
    files = DataShopFiles(path, kc_model_file, options)
    names, source = files.names, files.export.sheet.name
    if kc_model is None:
        kc_model, *others = files.likely_models()
        if others:
            raise InputError(
                f"{source} has several KC models. Choose one of: {listed(names, most=100)}."
            )
    kc_model = named_model(kc_model, names, source)
    if other_kc_models is not None:
        other_kc_models = {kc_model, *(named_model(m, names, source) for m in other_kc_models)}
        for unwanted in files.export.models.keys() - other_kc_models:
            del files.export.models[unwanted]  # so that its columns are not even read
    files.load(part_of(progress, 0, 0.8))
    return make_reading(files.log, kc_model, other_kc_models, part_of(progress, 0.8, 1))


class DataShopFiles:
    """An export with its KC model files. Once loaded, a table for any KC model is quickly made."""

    def __init__(
        self, path: PathLike, kc_paths: KCFiles = None, options: DataShopOptions | None = None
    ) -> None:
        self.options = options or DataShopOptions()
        self.export = open_export(path, self.options.encoding)
        paths = [kc_paths] if isinstance(kc_paths, str | os.PathLike) else kc_paths or []
        self._files = [read_kc_file(each, self.options.encoding) for each in paths]
        self._added = {name: None for file in self._files for name in file.models}
        if self._files and not self._added:
            raise InputError(
                f"{self._files[0].name} has no KC model: a column such as 'KC (My model)'."
            )
        self.names = [*(self.export.models | self._added)]

    def likely_models(self) -> list[str]:
        """The models that the user may have come for."""
        if not self.names:
            raise InputError(
                f"{self.export.sheet.name} has no KC column, such as 'KC (Default)'. Export it "
                "again with a KC model ticked, or add a KC model file."
            )
        return own_models([*self._added] or self.names)

    def load(self, progress: Progress = no_progress) -> None:
        """Read the `log`, and the names of the `samples`."""
        self.likely_models()  # an export with none is refused before the wait
        read = read_steps if self.export.kind == STEPS else roll_up
        log, self.samples = read(self.export, self.options, part_of(progress, 0, 0.95))
        self.log = apply_kc_files(log, self._files, part_of(progress, 0.95, 1))

    @cached_property
    def model_table(self) -> Table:
        """Each KC model's number of KCs, and the steps that it covers."""
        cells = [model.kcs for model in self.log.models.values()]
        covered = np.array([np.count_nonzero(~kcs.is_blank()) for kcs in cells])
        columns: Columns = {
            "Skill Model": self.names,
            "Skills": [*map(count_kcs, cells)],
            "Answers": covered,
            "Coverage (%)": 100 * covered // len(self.log),
        }
        return make_table("KC Models", columns)

    def default_model(self) -> str:
        """The first likely model to cover half as many steps as any does, with several KCs."""
        likely = to_frame(self.model_table).set_index("Skill Model").loc[self.likely_models()]
        wide = likely[likely["Answers"] >= likely["Answers"].max() / 2]
        return (wide["Skills"] > 1).idxmax()
