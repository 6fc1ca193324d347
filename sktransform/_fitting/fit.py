"""One fit of a linear model, from validated data to transformations and coefficients."""

from dataclasses import replace

from .._data.sample import Sample
from .automatic.fit import fit_automatic, is_automatic
from .bases import Steps
from .entry import for_comparison, with_falls
from .routes import training_of
from .settings import Settings
from .training import Fit, Training
from .varying_steps import with_varying_steps


def fit(settings: Settings, sample: Sample) -> Fit:
    result = (fit_automatic if is_automatic(settings) else _fit_given)(settings, sample)
    return result.training.for_inference(result)


def _fit_given(settings: Settings, sample: Sample) -> Fit:
    training = training_of(settings, sample, will_vary=bool(sample.roles.varying))
    result = prepared(training, settings).solve(settings)
    if (comparable := for_comparison(training)) is None:
        return result
    other = comparable.solve(replace(settings, verbose=False))
    return replace(result, head_start=result.log_likelihood - other.log_likelihood)


def prepared(training: Training, settings: Settings) -> Training:
    """With the h that varying columns or delayed entry call for."""
    if not training.sample.roles.varying:
        return with_falls(training, settings.as_with_effects)
    return (
        with_varying_steps(training, settings) if settings.basis == Steps() else training.varied()
    )
