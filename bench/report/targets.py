"""The targets for speed and memory, and how a run stands against them. One that the run cannot decide is left out."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from report.results import Row, Run

SWEEP_SHARE = 0.7
OWN_KERNEL = "Without cuBLAS"
REPRODUCIBLE = "Reproducible"
SHUFFLED_VIEW = "A[r,c] x, shuffled"

Figures = list[tuple[Row, float]]


@dataclass(frozen=True)
class Verdict:
    target: str
    figure: str
    is_met: bool
    misses: list[str]  # the worst first


def percent(share: float) -> str:
    return f"{share:.1%}"


def times(factor: float) -> str:
    return f"{factor:.3f}×"


def each(target: str, figures: Figures, show: Callable[[float], str], bound: float, sign: int = 1) -> Iterator[Verdict]:
    """Every figure must be at least the bound; or at most, with a sign of -1."""
    if figures:
        ranked = sorted(figures, key=lambda pair: sign * pair[1])
        misses = [f"`{row.name}` ({show(value)})" for row, value in ranked if sign * value < sign * bound]
        worst = show(ranked[0][1])
        figure = f"worst {worst}; {len(ranked) - len(misses)} of {len(ranked)} pass" if len(ranked) > 1 else worst
        yield Verdict(target, figure, not misses, misses)


def on_average(target: str, figures: Figures, bound: float) -> Iterator[Verdict]:
    if figures:
        mean = statistics.geometric_mean(value for _, value in figures)
        yield Verdict(target, f"{times(mean)} over {len(figures)}", mean >= bound, [])


def against(rows: list[Row], peer: str) -> Figures:
    return [(row, row.lead(row.peers[peer])) for row in rows if peer in row.peers]


def against_best(rows: list[Row]) -> Figures:
    return [(row, row.lead(row.best_peer)) for row in rows if row.best_peer]


def on_a_gpu(run: Run) -> Iterator[Verdict]:
    large = [row for row in run.rows if row.is_large and not row.is_contraction]
    shares = [(row, row.share) for row in large]
    if run.is_sweep:
        yield from each("Random shapes and layouts: 70% of the floor", shares, percent, SWEEP_SHARE)
    else:
        yield from each("256 MiB or more: 90% of the floor", shares, percent, 0.9)
    yield from each("256 MiB or more: within 2% of the best peer", against_best(large), times, 1 / 1.02)

    dense, views = against(run.family("dense"), "cuBLAS"), run.family("view")
    yield from on_average("Dense mat-vecs: 1.25× cuBLAS, geometric mean", dense, 1.25)
    yield from each("Dense mat-vecs: none under 0.95× cuBLAS", dense, times, 0.95)
    for peer, gather in ("PyTorch", "PyTorch's gather"), ("cuBLAS", "a hand-written gather"):
        yield from on_average(f"Views: 3.5× {gather} then cuBLAS, geometric mean", against(views, peer), 3.5)
    shuffled = against_best([row for row in views if row.name == SHUFFLED_VIEW])
    yield from each("Shuffled `A[r,c]`: 1.3× the best peer", shuffled, times, 1.3)

    narrow, compute = against_best(run.family("narrow")), run.family("compute")
    yield from on_average("Contractions with a small operand or inner axis: 2× the best peer", narrow, 2)
    yield from each("Compute-bound contractions: 0.95× the best peer", against_best(compute), times, 0.95)
    single = [row for row in compute if row.workload["output"]["type"] == "f32"]
    own = against_best([replace(row, ours=row.twins.get(OWN_KERNEL, row.ours)) for row in single])
    yield from each("The same in `f32` by our own kernel: 0.7× the best peer", own, times, 0.7)

    kept = [(row, 1 / row.lead(row.twins[REPRODUCIBLE])) for row in run.rows if REPRODUCIBLE in row.twins]
    yield from each("Reproducible mode: half the default speed", kept, times, 0.5)

    for twin in run.twins:
        if run.device["selector"].startswith("cuda:") and twin.startswith("opencl:"):
            delays = [(row, row.twins[twin].seconds / row.ours.seconds) for row in large if twin in row.twins]
            target = f"{run.label(twin)}, 256 MiB or more: within 5% of CUDA"
            yield from each(target, delays, lambda factor: f"{factor - 1:+.1%}", 1.05, -1)


def on_a_cpu(run: Run) -> Iterator[Verdict]:
    large = [row for row in run.family("dense") if row.is_large]
    for peer, bound in ("OpenBLAS", 0.85), ("CLBlast", 4):
        yield from each(f"CPU mat-vecs, 256 MiB or more: {bound}× {peer}", against(large, peer), times, bound)


def judge(run: Run) -> list[Verdict]:
    scratch = [(row, row.scratch_share) for row in run.rows if not row.is_contraction]
    return [
        *(on_a_cpu(run) if run.device["is_cpu"] else on_a_gpu(run)),
        *each("Scratch: at most 2% of the input, plus the vectors", scratch, lambda share: f"{share:.2%}", 0.02, -1),
    ]
