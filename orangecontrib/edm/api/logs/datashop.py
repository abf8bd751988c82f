"""Reading DataShop exports."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.step_table import Reading, make_reading
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.datashop.export import (
    STEPS,
    DataShopOptions,
    Export,
    open_export,
    own_models,
)
from orangecontrib.edm.core.logs.datashop.kc_file import KCFile, apply_kc_files, read_kc_file
from orangecontrib.edm.core.logs.datashop.rollup import roll_up
from orangecontrib.edm.core.logs.datashop.step_export import read_steps
from orangecontrib.edm.core.logs.kc_model import KCModel, count_kcs
from orangecontrib.edm.core.logs.step_log import StepLog, named_model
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
    return _model_names(*_open(path, kc_model_file, encoding))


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
    keep_columns : further columns to keep as text, such as ``Input`` or ``Class``.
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
    options = options or DataShopOptions()
    export, files = _open(path, kc_model_file, options.encoding)
    names, source = _model_names(export, files), export.sheet.name
    if kc_model is None:
        kc_model, *others = _likely_models(export, files)
        if others:
            raise InputError(
                f"{source} has several KC models. Choose one of: {listed(names, most=100)}."
            )
    kc_model = named_model(kc_model, names, source)
    if other_kc_models is not None:
        other_kc_models = {kc_model, *(named_model(m, names, source) for m in other_kc_models)}
        kept = {name: columns for name, columns in export.models.items() if name in other_kc_models}
        export = replace(export, models=kept)
    log = _load(export, files, options, part_of(progress, 0, 0.8)).log
    return make_reading(log, kc_model, other_kc_models, part_of(progress, 0.8, 1))


@dataclass(frozen=True)
class LoadedExport:
    """An export in memory, from which a table for any KC model is quickly made."""

    export: Export
    log: StepLog
    samples: list[str]
    likely_models: list[str]

    def model_table(self) -> Table:
        """Each KC model's number of KCs, and the steps that it covers."""
        models = self.log.models
        covered = np.array([*map(_covered, models.values())])
        columns: dict[str, np.ndarray] = {
            "Skill Model": np.array([*models], dtype=object),
            "Skills": np.array([count_kcs(model.kcs) for model in models.values()]),
            "Answers": covered,
            "Coverage (%)": 100 * covered // len(self.log),
        }
        return make_table("KC Models", columns)

    def default_model(self) -> str:
        """The first likely model to cover half as many steps as any does, with several KCs."""
        covered = {name: _covered(self.log.models[name]) for name in self.likely_models}
        wide = [name for name in covered if covered[name] >= max(covered.values()) / 2]
        return next((name for name in wide if count_kcs(self.log.models[name].kcs) > 1), wide[0])


def _covered(model: KCModel) -> int:
    return int(np.count_nonzero(~model.kcs.is_blank()))


def load_export(
    path: PathLike,
    kc_model_file: KCFiles = None,
    options: DataShopOptions | None = None,
    progress: Progress = no_progress,
) -> LoadedExport:
    options = options or DataShopOptions()
    return _load(*_open(path, kc_model_file, options.encoding), options, progress)


def _load(
    export: Export, files: list[KCFile], options: DataShopOptions, progress: Progress
) -> LoadedExport:
    likely = _likely_models(export, files)
    read = read_steps if export.kind == STEPS else roll_up
    log, samples = read(export, options, part_of(progress, 0, 0.95))
    log = apply_kc_files(log, files, part_of(progress, 0.95, 1))
    return LoadedExport(export, log, samples, likely)


def _open(path: PathLike, kc_paths: KCFiles, encoding: str | None) -> tuple[Export, list[KCFile]]:
    export = open_export(path, encoding)
    listed_paths = [kc_paths] if isinstance(kc_paths, str | os.PathLike) else kc_paths or []
    files = [read_kc_file(each, encoding) for each in listed_paths]
    if files and not any(file.models for file in files):
        raise InputError(f"{files[0].name} has no KC model: a column such as 'KC (My model)'.")
    return export, files


def _model_names(export: Export, files: list[KCFile]) -> list[str]:
    return list(dict.fromkeys([*export.models, *(name for file in files for name in file.models)]))


def _likely_models(export: Export, files: list[KCFile]) -> list[str]:
    models = [name for file in files for name in file.models] or [*export.models]
    if not models:
        raise InputError(
            f"{export.sheet.name} has no KC column, such as 'KC (Default)'. Export it again with "
            "a KC model ticked, or add a KC model file."
        )
    return own_models(list(dict.fromkeys(models)))
