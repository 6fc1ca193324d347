"""Every public call over links, outcomes, options, sizes and containers. Exits with 1 on a miss.

    python -m benchmarks.everything
    python -m benchmarks.everything 100000x2 1000000x2 --cases "plain|entry" --limit 600

Every call is timed on all the rows of the fit, with whatever it has to set up, and then on one row.
It is held to the same call under the logit link, and to linear growth from the size before. Fresh
memory can make one timing several times too long, so a call that comes near a target is timed
up to twice more, after a new fit, and the best counts.
"""

import argparse
import re
import resource
import signal
import time
import timeit
import warnings
from dataclasses import dataclass, field
from functools import partial

from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

from sktransform import CPMRegressor, MLTRegressor

from .every_call import calls_on_rows, calls_on_the_fit
from .every_case import LINKS, cases
from .timing import Targets, duration, seconds

PARTS = ["10000x2", "100000x2", "1000x200", "10000x200", "latency"]
#: A call may take this many times its baseline, and is timed again from the second figure on.
TARGET, DOUBTFUL = 3, 2.5
#: Fewer seconds than these are too uncertain for a baseline of growth, and to compare with logit.
LEAST_TO_GROW, LEAST_TO_COMPARE = 0.002, 0.01


def time_is_up(*_):
    raise TimeoutError("stopped at --limit")


@dataclass
class Clock:
    """It stops a call after ``limit`` seconds, and notes those that fail."""

    timer: object
    limit: int
    failures: list = field(default_factory=list)

    def times(self, title, calls, only=None, repeats=1):
        """Seconds by the call's name. A failure of the fit ends the case."""
        found = {}
        for name, call in calls:
            if only is not None and name not in only:
                continue
            signal.alarm(self.limit)
            try:
                found[name] = min(timeit.repeat(call, timer=self.timer, number=1, repeat=repeats))
            except (MemoryError, TimeoutError) as error:
                self.failures.append(f"{title}, {name}")
                print(f"| {title}, {name} | **{error!r}** | | | | |", flush=True)
                if name == "fit":
                    break
            finally:
                signal.alarm(0)
        return found


class Case:
    """One model on one size of data, with the best time of each call on all rows."""

    def __init__(self, clock, size, name, model, *data):
        self.clock, self.name, self.model, self.data = clock, name, model, data
        self.title = f"{type(model).__name__}, {name}, {size}"
        self.times, self.on_one = {}, {}

    def run(self, only=None):
        """With a new fit, so that no call finds its own work left from the last time."""
        model, (X, y, options) = clone(self.model), self.data
        timed = partial(self.clock.times, self.title, only=only and {"fit", *only})
        if not (new := timed(calls_on_the_fit(self.name, model, X, y, options))):
            return
        new |= timed(calls_on_rows(self.name, model, X, y))
        self.times |= {call: min(t, self.times.get(call, t)) for call, t in new.items()}
        if only is None:
            self.on_one = timed(calls_on_rows(self.name, model, X[:1], y[:1]), repeats=2)

    def ratios(self, plain, if_linear):
        """By (call, baseline), the call's time over the baseline's."""
        found = {}
        for call, elapsed in self.times.items():
            if call in if_linear:
                found[call, "linear growth"] = elapsed / if_linear[call]
            if self.name in LINKS and elapsed > LEAST_TO_COMPARE and call in plain.times:
                found[call, "logit"] = elapsed / plain.times[call]
        return found

    def settled_ratios(self, plain, if_linear):
        """After timing again the doubtful calls, and those under logit that they are held to."""
        for _ in range(2):
            doubtful = [key for key, r in self.ratios(plain, if_linear).items() if r > DOUBTFUL]
            if doubtful:
                self.run({call for call, _ in doubtful})
            if held := {call for call, baseline in doubtful if baseline == "logit"}:
                plain.run(held)
        return self.ratios(plain, if_linear)

    def row(self):
        def slowest(times):
            calls = sorted(times.keys() - {"fit"}, key=times.get, reverse=True)[:2]
            return "; ".join(f"{call} {duration(times[call])}" for call in calls)

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        cells = duration(self.times["fit"]), slowest(self.times), slowest(self.on_one)
        total = duration(sum(self.times.values()))
        return f"| {self.title} | {total} | {' | '.join(cells)} | {peak:.1f} GB |"


def chosen_cases(n, p, pattern):
    """Those whose model and name match, and the plain ones that other links are held to."""
    every = {f"{type(case[1]).__name__}, {case[0]}": case for case in cases(n, p)}
    chosen = {title for title in every if re.search(pattern, title)}
    chosen |= {title.split()[0] + " plain" for title in chosen if every[title][0] in LINKS}
    return {title: case for title, case in every.items() if title in chosen}


def measure(sizes, pattern, clock):
    """Print each case as it ends. Return the slowest calls, and all ratios by their baseline."""
    print("| case | all calls | fit | slowest | on one row | peak so far |\n" + "| --- " * 6 + "|")
    slowest, per_row, against = [], {}, {"linear growth": [], "logit": []}
    for n, p in sizes:
        plain, on_all, on_one = {}, [], []
        for title, arguments in chosen_cases(n, p, pattern).items():
            case = Case(clock, f"{n:,} × {p}", *arguments)
            case.run()
            if not case.times:
                continue
            if case.name == "plain":
                plain[type(case.model)] = case
            if_linear = {call: n * t for call, t in per_row.get((title, p), {}).items()}
            ratios = case.settled_ratios(plain.get(type(case.model)), if_linear)
            print(case.row(), flush=True)
            for (call, baseline), ratio in ratios.items():
                against[baseline].append((ratio, f"{case.title}, {call}", case.times[call]))
                if ratio > TARGET:
                    work = f"{call} {duration(case.times[call])}"
                    print(f"| | | | **{work}, {ratio:.1f}× {baseline}** | | |", flush=True)
            per_row[title, p] = {c: t / n for c, t in case.times.items() if t > LEAST_TO_GROW}
            on_all += [(t, f"{case.title}, {call}") for call, t in case.times.items()]
            on_one += [(t, f"{case.title}, {call}, one row") for call, t in case.on_one.items()]
        slowest += sorted(on_all, reverse=True)[:10] + sorted(on_one, reverse=True)[:3]
    return slowest, against


def latency(targets):
    for n in 100, 1_000_000:
        _, _, X, y, _ = next(cases(n, 2))
        linear = LinearRegression().fit(X, y)
        for model in CPMRegressor(), MLTRegressor(), MLTRegressor(point="median"):
            model.fit(X, y).predict(X[:1])  # the first call prepares the sum over levels
            ours, theirs = (seconds(partial(m.predict, X[:1]), 0.3) for m in (model, linear))
            work = f"`{model}`, one row from a fit of {n:,}"
            targets.costs(work, ours, "`LinearRegression`", theirs, 3)
    _, _, X, y, _ = next(cases(100_000, 10))
    one, two = (
        seconds(partial(GridSearchCV(CPMRegressor(), {"link": LINKS}, n_jobs=jobs).fit, X, y))
        for jobs in (1, 2)
    )
    targets.faster("a search on 100,000 × 10, `n_jobs=2`", two, "one job", one, 1)


def read_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"by default {' '.join(PARTS)}")
    parser.add_argument(
        "--cases", default="", help='a pattern for titles like "CPMRegressor, text"'
    )
    parser.add_argument("--limit", type=int, default=120, help="seconds after which a call fails")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    return parser.parse_args()


def main():
    options = read_options()
    warnings.filterwarnings("ignore", "Rows of the training|No row that is at|Too many columns")
    signal.signal(signal.SIGALRM, time_is_up)
    clock = Clock(time.process_time if options.cpu else time.perf_counter, options.limit)
    for arguments in chosen_cases(100, 2, "plain|formula|polars").values():
        Case(clock, "to fill imports and caches", *arguments).run()
    sizes = [tuple(map(int, part.split("x"))) for part in options.parts if part != "latency"]
    slowest, against = measure(sizes, options.cases, clock)

    print("\n| the slowest of each size | time |\n| --- | --- |")
    print(*(f"| {work} | {duration(elapsed)} |" for elapsed, work in slowest), "", sep="\n")
    targets = Targets()
    for baseline, rows in against.items():
        for rank, (ratio, work, elapsed) in enumerate(sorted(rows, reverse=True)):
            if rank < 3 or ratio > TARGET:
                targets.row(work, duration(elapsed), baseline, ratio, "≤", TARGET, "× the time")
    failed = "; ".join(clock.failures)
    targets.row("calls out of time or memory", failed, "", len(clock.failures), "≤", 0, "")
    if "latency" in options.parts:
        latency(targets)
    targets.finish()


if __name__ == "__main__":
    main()
