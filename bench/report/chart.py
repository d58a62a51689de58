"""The chart, in SVG: each workload's share of the floor, beside that of its best peer."""

import math
from html import escape

from report.results import FAMILIES, Row, Run
from report.targets import SWEEP_SHARE

WIDTH, MARGIN, TOP, LINE = 940, 20, 92, 18
BARS_LEFT, BARS_RIGHT = 310, 750

# It paints its own background, since the page's theme need not be the one that the browser reports.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 16px } .title, .strong { font-weight: 600 } .faint { fill: #59636e }
.page { fill: #ffffff } .grid { stroke: #d1d9e0 } .mark { stroke: #59636e; stroke-dasharray: 4 3 }
.ours { fill: #4c94e0 } .peer { fill: #1f2328; stroke: #ffffff } .loss { fill: #c4500a }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .faint { fill: #9198a1 }
  .page { fill: #0d1117 } .grid { stroke: #30363d } .mark { stroke: #9198a1 }
  .ours { fill: #3578c4 } .peer { fill: #e6edf3; stroke: #0d1117 } .loss { fill: #f0883e }
}
"""


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, style: str, tip: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} class="{style}">{f"<title>{escape(tip)}</title>" if tip else ""}</rect>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{style}"/>'


def dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" class="peer"/>'


def ticks(most: float) -> list[float]:
    """Round shares, from 0 to at least 1 and `most`."""
    step = 0.25 * math.ceil(most / 2)
    return [step * i for i in range(math.ceil(max(1, most) / step) + 1)]


def peer_share(row: Row) -> float:
    return row.floor_seconds / row.best_peer.seconds if row.best_peer else 0


def by_family(run: Run) -> tuple[list[str], float]:
    """The shapes, and how far down they reach."""
    shares = ticks(max(max(row.share, peer_share(row)) for row in run.rows))

    def across(share: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * share / shares[-1]

    shapes = [box(BARS_LEFT, 52, 22, 11, "ours"), text(BARS_LEFT + 28, 62, "Polykern")]
    if any(row.peers for row in run.rows):
        shapes += [dot(BARS_LEFT + 110, 57.5), text(BARS_LEFT + 121, 62, "The best peer")]
        shapes.append(text(BARS_RIGHT + 42, TOP - 8, "Against the best peer", "faint"))
    y = TOP - 6
    for family in dict.fromkeys(row.family for row in run.rows):
        y += LINE + 6
        shapes.append(text(MARGIN, y, FAMILIES.get(family, family), "strong"))
        for row in run.family(family):
            y += LINE
            shapes.append(text(MARGIN, y, row.name))
            shapes.append(box(BARS_LEFT, y - 10, across(row.share) - BARS_LEFT, 12, "ours", f"{row.share:.0%}"))
            if peer := row.best_peer:
                lead = round(row.lead(peer), 2)
                shapes.append(dot(across(peer_share(row)), y - 4))
                shapes.append(text(BARS_RIGHT + 80, y, f"{lead:.2f}×", "strong loss" if lead < 1 else "", "end"))
                shapes.append(text(BARS_RIGHT + 88, y, peer.contender, "faint"))
    grid = [line(across(share), TOP, across(share), y + 8, "mark" if share == 1 else "grid") for share in shares]
    labels = [text(across(share), TOP - 8, f"{share:.0%}", "faint", "middle") for share in shares]
    return grid + labels + shapes, y + 8


def ranked(run: Run) -> tuple[list[str], float]:
    rows = sorted(run.rows, key=lambda row: row.share)
    shares = ticks(rows[-1].share)
    left, right, top, bottom = MARGIN + 44, WIDTH - MARGIN, 60, 360
    step = (right - left) / len(rows)

    def down(share: float) -> float:
        return bottom - (bottom - top) * share / shares[-1]

    shapes = [line(left, down(share), right, down(share), "grid") for share in shares]
    shapes += [text(left - 8, down(share) + 4, f"{share:.0%}", "faint", "end") for share in shares]
    for i, row in enumerate(rows):
        style = "loss" if row.share < SWEEP_SHARE else "ours"
        tip = f"{row.share:.0%}: {row.name}"
        shapes.append(box(left + i * step, down(row.share), 0.8 * step, bottom - down(row.share), style, tip))
    shapes.append(line(left, down(SWEEP_SHARE), right, down(SWEEP_SHARE), "mark"))
    caption = f"{len(rows)} random workloads, the worst first. The dashed line is the target of {SWEEP_SHARE:.0%}."
    return [*shapes, text(left, bottom + 22, caption, "faint")], bottom + 22


def svg(run: Run) -> str:
    shapes, bottom = ranked(run) if run.is_sweep else by_family(run)
    height = bottom + MARGIN
    title = f"Speed as a share of the memory's floor: {run.device['name']}, {run.label(run.device['selector'])}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">',
        f"<title>{escape(title)}</title>",
        f"<style>{STYLE}</style>",
        box(0, 0, WIDTH, height, "page"),
        text(MARGIN, 34, title, "title"),
        *shapes,
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
