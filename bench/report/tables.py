"""The report in Markdown, padded so that it also reads well in a terminal."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from report.results import FAMILIES, Row, Run, Timing
from report.targets import SWEEP_SHARE, judge

WORST_SHOWN = 20
MISSES_SHOWN = 12

# The peers that have a column of their own in a family's table, with its heading.
NAMED_PEERS = {
    "dense": {"cuBLAS": "cuBLAS", "OpenBLAS": "OpenBLAS", "CLBlast": "CLBlast"},
    "view": {"cuBLAS": "Hand-written gather, cuBLAS", "PyTorch": "PyTorch's gather, mv"},
    "map": {"cuBLAS": "cuBLAS", "PyTorch": "PyTorch"},
    "reduce": {"CUB": "CUB", "PyTorch": "PyTorch"},
    "narrow": {"PyTorch": "PyTorch"},
    "compute": {"cuBLAS": "cuBLAS", "PyTorch": "PyTorch"},
}


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Row], str]
    is_text: bool = False


def table(columns: list[tuple[str, bool, list[str]]]) -> str:
    """Each column is a heading, whether it is text, and its cells. An empty one is left out."""
    padded = []
    for heading, is_text, cells in columns:
        if any(cells):
            width = max(3, len(heading), *map(len, cells))
            pad = str.ljust if is_text else str.rjust
            rule = "-" * (width - 1) + ("-" if is_text else ":")
            padded.append([pad(heading, width), rule, *(pad(cell, width) for cell in cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))


def microseconds(timing: Timing) -> str:
    return f"{timing.seconds * 1e6:.1f}"


def kibibytes(timing: Timing | None) -> str:
    return "" if not timing or timing.extra_bytes is None else f"{-(-timing.extra_bytes // 1024):,}"


def peer_cell(row: Row, peer: Timing | None) -> str:
    return f"{microseconds(peer)} ({row.lead(peer):.2f}×)" if peer else ""


def twin_column(run: Run, selector: str) -> Column:
    def cell(row: Row) -> str:
        twin = row.twins.get(selector)
        return f"{microseconds(twin)} ({round(100 * row.lead(twin) - 100):+}%)" if twin else ""

    return Column(run.label(selector), cell)


def peer_column(name: str, heading: str) -> Column:
    return Column(heading, lambda row: peer_cell(row, row.peers.get(name)))


def workload_table(run: Run, rows: list[Row]) -> str:
    columns = [
        Column("Workload", lambda row: f"`{row.name}`", is_text=True),
        Column(run.label(run.device["selector"]), lambda row: microseconds(row.ours)),
        Column("Of the floor", lambda row: f"{row.share:.0%}"),
        Column("GFLOP/s", lambda row: f"{row.gigaflops:,.0f}" if row.is_contraction else ""),
        *(twin_column(run, selector) for selector in run.twins),
        *(peer_column(name, heading) for name, heading in NAMED_PEERS.get(rows[0].family, {}).items()),
        Column("Best peer", lambda row: row.best_peer.contender if row.best_peer else "", is_text=True),
        Column("Its time", lambda row: peer_cell(row, row.best_peer)),
        Column("Our extra KiB", lambda row: kibibytes(row.ours)),
        Column("Its extra KiB", lambda row: kibibytes(row.best_peer)),
    ]
    return table([(c.heading, c.is_text, [c.cell(row) for row in rows]) for c in columns])


def sweep_parts(run: Run) -> list[str]:
    shares = [row.share for row in run.rows]
    under = sum(share < SWEEP_SHARE for share in shares)
    reach = f"the median reaches {statistics.median(shares):.0%} of the floor, and the worst {min(shares):.0%}"
    return [
        "## The worst of the sweep",
        f"Of {len(shares)} random workloads, {reach}. Under {SWEEP_SHARE:.0%}: {under}.",
        workload_table(run, sorted(run.rows, key=lambda row: row.share)[:WORST_SHOWN]),
    ]


def target_parts(run: Run) -> list[str]:
    verdicts = judge(run)
    columns = [
        ("Target", True, [v.target for v in verdicts]),
        ("Figure", True, [v.figure for v in verdicts]),
        ("Verdict", True, ["met" if v.is_met else "missed" for v in verdicts]),
    ]
    misses = []
    for v in verdicts:
        if v.misses:
            misses += [f"- {v.target}, is missed by:", *(f"  - {miss}" for miss in v.misses[:MISSES_SHOWN])]
        if len(v.misses) > MISSES_SHOWN:
            misses.append(f"  - and {len(v.misses) - MISSES_SHOWN} more")
    return ["## Targets", table(columns), "\n".join(misses)] if verdicts else []


def markdown(run: Run) -> str:
    device = run.device
    peers = dict.fromkeys(name for row in run.rows for name in row.peers)
    named = ", ".join(f"{name} {run.versions.get(name, '')}".strip() for name in peers)
    ceilings = f"{device['read_rate'] / 1e9:.0f} GB/s reading, {device['copy_rate'] / 1e9:.0f} GB/s copying"
    parts = [
        f"# Polykern on {device['name']}",
        f"n = {device['n']}. Ceilings: {ceilings}. Times are in microseconds.",
        f"Peers: {named}.\nA factor is the peer's time over Polykern's, so below 1 is a loss." if peers else "",
    ]
    if run.is_sweep:
        parts += sweep_parts(run)
    else:
        for family in dict.fromkeys(row.family for row in run.rows):
            parts += [f"## {FAMILIES.get(family, family)}", workload_table(run, run.family(family))]
    parts += target_parts(run)
    if run.notes:
        parts += ["## Notes", "\n".join(f"- {note}" for note in run.notes)]
    return "\n\n".join(filter(None, parts)) + "\n"
