"""Replicate scenarios in parallel."""

import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from .measures import Trial
from .methods import METHODS
from .population import Population
from .summary import summarise

BATCH = 50


@dataclass(frozen=True)
class Scenario:
    """One row of a study. All of its methods see the same samples."""

    name: str
    n: int
    replications: int
    population: Population
    methods: tuple[str, ...]
    measures: tuple[Callable, ...]
    link: str = "probit"
    #: A slow method may stop after the first so many replications.
    at_most: Mapping[str, int] = field(default_factory=dict)

    def count(self, method):
        return min(self.replications, self.at_most.get(method, self.replications))


def simulate(scenarios, n_jobs=None, progress=False):
    """Run scenarios on the active joblib backend.

    Returns a data frame with a row for each scenario, method and quantity, as ``summarise``
    describes. Replication r has a seed made of the scenario's name, its n and r, so the result
    does not depend on the workers or on which other scenarios run.

    Examples
    --------
    ::

        with joblib.parallel_config(backend="dask"):
            results = simulate(STUDIES["coverage"], n_jobs=-1)
    """
    tables = []
    for scenario in scenarios:
        numbers, records = range(scenario.replications), []
        batches = Parallel(n_jobs, return_as="generator")(
            delayed(replicate)(scenario, numbers[start : start + BATCH])
            for start in numbers[::BATCH]
        )
        title = f"{scenario.name}, n = {scenario.n}"
        with tqdm(total=len(numbers), desc=title, leave=False, disable=not progress) as bar:
            for batch in batches:
                records += batch
                bar.update(len(batch))
        tables.append(summarise(scenario, records))
    return pd.concat(tables, ignore_index=True)


def replicate(scenario, numbers):
    """For each replication, what ``attempt`` gives for each method."""
    records = []
    for number in numbers:
        rng = np.random.default_rng([zlib.crc32(scenario.name.encode()), scenario.n, number])
        sizes = scenario.n, max(scenario.n, scenario.population.held_out)
        train, test = (scenario.population.draw(rng, n) for n in sizes)
        methods = [name for name in scenario.methods if number < scenario.count(name)]
        records.append({name: attempt(scenario, name, train, test) for name in methods})
    return records


def attempt(scenario, method, train, test):
    """(truth, estimate, covered) by quantity; None if the fit is refused or does not converge."""
    try:
        start = time.thread_time()
        model = METHODS[method](train, scenario.link)
        seconds = time.thread_time() - start
        if not getattr(model, "converged_", True):
            return None
        trial = Trial(scenario.population, scenario.link, train, test, model, seconds)
        return {
            quantity: tuple(map(float, values))
            for measure in scenario.measures
            for quantity, *values in measure(trial)
        }
    except ValueError, ArithmeticError, ConvergenceWarning:
        return None
