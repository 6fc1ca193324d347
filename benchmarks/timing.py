"""Clocks, and the table in which a benchmark sets its figures against its targets."""

import operator
import sys
import time
import tracemalloc

COMPARISONS = {"≥": operator.ge, "≤": operator.le}


def seconds(call, budget=1.0, least=3):
    """The median time of at least so many calls, repeated for about ``budget`` seconds."""
    times = []
    while len(times) < least or sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return sorted(times)[len(times) // 2]


def fit_time(model, X, y, **options):
    elapsed = seconds(lambda: model.fit(X, y, **options))
    assert model.converged_
    return elapsed


def peak_bytes(call):
    """The most memory that the call allocates at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(value):
    return f"{value:.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"


def print_row(*cells):
    """Of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


class Targets:
    """Prints a Markdown table row by row. ``finish`` exits with 1 if a target was missed."""

    def __init__(self):
        self.missed = 0
        print("| work | ours | against | figure | target |\n| --- | --- | --- | --- | --- |")

    def row(self, work, ours, against, figure, comparison, target, unit="×"):
        met = COMPARISONS[comparison](figure, target)
        self.missed += not met
        shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
        goal = f"{comparison} {target:,}" + ("" if met else ", **missed**")
        print(f"| {work} | {ours} | {against} | {shown}{unit} | {goal} |", flush=True)

    def faster(self, work, ours, peer, theirs, target):
        """``ours`` and ``theirs`` are seconds."""
        against = f"{peer}, {duration(theirs)}"
        self.row(work, duration(ours), against, theirs / ours, "≥", target, "× as fast")

    def costs(self, work, ours, baseline, theirs, target):
        against = f"{baseline}, {duration(theirs)}"
        self.row(work, duration(ours), against, ours / theirs, "≤", target, "× the time")

    def finish(self):
        sys.exit(int(self.missed > 0))
