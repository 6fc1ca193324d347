"""How far a CPM's survival falls where delayed entry leaves next to no one at risk.

Where the risk set empties, the likelihood is highest if it falls to 0. That is harmless only if
later hazards are free of how much mass lies before them: without covariates, or if hazards are
proportional. Other models skip a thin start, and fall less where the risk set empties later.
"""

from dataclasses import replace

import numpy as np

from .._data.cells import Cells
from .._likelihood.step_stratum import step_stratum
from .._links import Cloglog
from .training import Fit, Training

#: With covariates the fall stops at 0.15%, which moves β as a hundredth of an event would.
DEEP = 6.5
#: The strata whose starts a summary names.
MOST_NAMED = 3


def with_falls(training: Training, as_with_effects: bool = False) -> Training:
    """The training of a model without varying columns, with as deep a fall as does no harm."""
    if training.cells.entry is None or training.sample.roles.scale:
        return training
    if as_with_effects or not _has_no_effects(training):
        return _as_with_effects(training)
    if _skips(training):
        whole = [step_stratum(own.cells.whole) for own in training.outcome.strata]
        training = training.with_strata(whole)
    return _falling(training, np.inf)


def for_comparison(training: Training) -> Training | None:
    """A model without effects under the cells and falls of larger ones, if its own differ.

    Its deeper fall would otherwise count against them in a likelihood ratio.
    """
    empties = any(own.design.first_emptied is not None for own in training.outcome.strata)
    differs = (empties or _skips(training)) and _has_no_effects(training)
    return _as_with_effects(training) if differs else None


def _skips(training: Training) -> bool:
    return any(own.cells.skipped for own in training.outcome.strata)


def _has_no_effects(training: Training) -> bool:
    roles = training.sample.roles
    return len(training.matrices.penalty) == 0 and not (
        roles.offset or roles.scale or roles.varying
    )


def _as_with_effects(training: Training) -> Training:
    return _falling(training, DEEP) if isinstance(training.outcome.link, Cloglog) else training


def _falling(training: Training, fall: float) -> Training:
    return replace(training, outcome=training.outcome.with_falls(fall))


def emptied_warning(training: Training) -> str | None:
    """The warning that a CPM's survival falls at a time at which next to no one was at risk."""
    for stratum, label in zip(training.outcome.strata, training.sample.strata, strict=True):
        if (cell := stratum.design.first_emptied) is not None:
            time = stratum.cells.bounds()[1][cell]
            where = "" if label is None else f" in stratum {label!r}"
            return (
                f"No row that is at risk at {time:g}{where} is known to outlast that time, so "
                "predicted survival falls steeply there. Later hazards are sound: predict with "
                "dist.given(above=t), for a t from which many rows are at risk."
            )
    return None


def estimand(fit: Fit) -> str | None:
    """Whom the model describes, if its h knows nothing of the time before anyone was at risk."""
    training = fit.training
    strata, labels = training.outcome.strata, training.sample.strata
    if not (fit.adapted or all(own.design.n_shape == 0 for own in strata)):
        return None
    starts = [
        start if label is None else f"{start} in stratum {label!r}"
        for own, label in zip(strata, labels, strict=True)
        if (start := _start(own.cells))
    ]
    if not starts:
        return None
    text = f"The model is of y given survival {'; '.join(starts[:MOST_NAMED])}"
    text += "; and so on." if starts[MOST_NAMED:] else "."
    if _skips(training):
        text += " The events until then are left out, since too few rows were at risk."
    if not (isinstance(training.outcome.link, Cloglog) or _has_no_effects(training)):
        text += (
            " The coefficients compare those survivors. Under this link, they are not those of a"
            " cohort that is followed from the start."
        )
    return text


def _start(cells: Cells) -> str | None:
    if cells.skipped:
        return f"past {cells.skipped.until:g}"
    entry = cells.ranks.entry
    return (
        None if entry is None or entry.min() == -np.inf else f"to the first entry, {entry.min():g}"
    )
