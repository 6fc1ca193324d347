"""Look for crashes and for wrong answers. Exits with 1 if it finds any.

    python -m benchmarks.robustness [problems] [truth] [frames] [matrices] [--share 0.1]

problems  awkward random fits end as they must, and their distributions are coherent
truth     predictions are near the known model that made the data
frames    predictions for real data frames are calibrated, and no worse than ignoring X
matrices  on the same data, every link gives finite outputs, and a wild mean comes with a warning
"""

import argparse
import sys
import warnings
from collections import Counter, defaultdict
from itertools import product

from joblib import Parallel, delayed

from sktransform import CPMRegressor, MLTRegressor
from sktransform._links import LINKS

from . import real_frames, real_matrices, truth
from .random_problems import check_problem

#: Those that fit in folds take longer, and get a fifth as many known models.
N_PROBLEMS, N_KNOWN, N_FRAMES = 10_000, 1000, 100


def problem_checks(share):
    for seed in range(round(share * N_PROBLEMS)):
        yield "CPM or MLT", f"seed {seed}", check_problem, seed


def truth_checks(share):
    for name in truth.ESTIMATORS:
        for seed in range(round(share * N_KNOWN / (1 if name in ("CPM", "MLT") else 5))):
            yield name, f"seed {seed}", truth.check_truth, name, seed


def frame_checks(share):
    for title, frame, outcome in real_frames.raw_frames(round(share * N_FRAMES)):
        for name in real_frames.ESTIMATORS:
            yield name, title, real_frames.check_frame, name, frame, outcome


def matrix_checks(share):
    for title, frame, outcome in real_frames.raw_frames(round(share * N_FRAMES)):
        X, y = real_matrices.as_matrix(frame, outcome)
        for Model, link in product((CPMRegressor, MLTRegressor), LINKS):
            yield (
                "every link",
                f"{title}, {Model(link)}",
                real_matrices.check_real,
                Model(link),
                X,
                y,
            )
        yield "MLT after splines", title, real_matrices.check_splines, MLTRegressor(), X, y


SECTIONS = {
    "problems": problem_checks,
    "truth": truth_checks,
    "frames": frame_checks,
    "matrices": matrix_checks,
}


def ending(estimator, case, check, *arguments):
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            return estimator, check(*arguments)
    except Exception as error:
        print(f"{estimator}, {case}: {error!r}", flush=True)
        return estimator, "FAILED"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    parser.add_argument("--share", type=float, default=1.0, help="of the cases, to run fewer")
    parser.add_argument("--jobs", type=int, default=-1, help="workers; by default one a core")
    options, counts = parser.parse_args(), defaultdict(Counter)
    for section in options.sections:
        checks = (delayed(ending)(*check) for check in SECTIONS[section](options.share))
        for estimator, how in Parallel(options.jobs)(checks):
            counts[section, estimator][how] += 1
    print("| check | estimator | how the fits ended |\n| --- | --- | --- |")
    for (section, estimator), own in counts.items():
        endings = "; ".join(f"{count:,} {how}" for how, count in own.most_common())
        print(f"| {section} | {estimator} | {endings} |")
    return int(any("FAILED" in own for own in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
