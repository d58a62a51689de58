"""Runs the workloads beside the peers that are present, and writes results.json, table.md and chart.svg."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from peers.pool import run_peers
from report.chart import svg
from report.results import load
from report.tables import markdown

BUILD = Path(os.environ.get("POLYKERN_BUILD_DIR", Path(__file__).resolve().parents[1] / "build"))
SWEEP_COUNT = 200


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench [sweep]", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("selectors", nargs="*", metavar="SELECTOR", help="devices; by default the chosen one, through each backend")
    add("--only", metavar="TEXT", help="only the workloads whose names contain this")
    add(
        "--size",
        metavar="N",
        help="the side of the matrix, in steps of 64 from 256 to 32768; by default 16384, or 8192 on a CPU",
    )
    add("--sweep", metavar="COUNT", help=f"random workloads in place of the fixed ones; `sweep` runs {SWEEP_COUNT}")
    add("--seed", metavar="S", help="that of the first random workload")
    add("--no-peers", action="store_true", help="Polykern alone")
    add("--reproducible", action="store_true", help="only the sums and mat-vecs, also in reproducible mode")
    add("--no-python", action="store_true", help="only the peers that are called from C")
    add("--out", type=Path, metavar="FOLDER", help="by default build/bench-results, or its sweep/ for a sweep")
    add("--from", type=Path, metavar="FILE", dest="saved", help="redraws a results.json, and runs nothing")
    add("--binary", type=Path, metavar="PATH", default=BUILD / "bench/polykern-bench", help="another polykern-bench")
    words = sys.argv[1:]
    if words[:1] == ["sweep"]:
        words[:1] = ["--sweep", str(SWEEP_COUNT)]
    return parser.parse_intermixed_args(words)


def collect(results: dict[str, Any], lines: Iterable[dict[str, Any]]) -> None:
    for line in lines:
        kind = line.pop("kind")
        if kind == "device":
            results["device"] = line
        elif kind == "peer":
            results["versions"][line["name"]] = line["version"]
        elif kind == "note":
            if line["text"] not in results["notes"]:
                results["notes"].append(line["text"])
        else:
            results[f"{kind}s"].append(line)


def run_binary(results: dict[str, Any], options: argparse.Namespace) -> int:
    command = [str(options.binary.resolve()), *options.selectors]
    for name in "only", "size", "sweep", "seed":
        if getattr(options, name) is not None:
            command += [f"--{name}", getattr(options, name)]
    if options.no_peers:
        command.append("--no-peers")
    if options.reproducible:
        command.append("--reproducible")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        collect(results, (json.loads(line) for line in process.stdout or () if line[0] + line[-2:] == "{}\n"))
    return process.returncode


def run_python(results: dict[str, Any]) -> None:
    device = results["device"]
    backend, _, ordinal = device["selector"].partition(":")
    if device["is_cpu"] or backend != "opencl":
        collect(results, run_peers(results["workloads"], None if device["is_cpu"] else int(ordinal)))
    else:
        results["notes"].append("The Python peers run only beside CUDA, HIP or a CPU.")


def measure(options: argparse.Namespace) -> tuple[dict[str, Any], int]:
    """What was measured before a failure is kept, with a note."""
    results: dict[str, Any] = {"device": None, "versions": {}, "notes": [], "workloads": [], "results": []}
    status = run_binary(results, options)
    if not results["results"]:
        if status == 0:
            print(f"No workload's name contains '{options.only}'.", file=sys.stderr)
        sys.exit(max(status, 1))
    if status != 0:
        results["notes"].append(f"The run is incomplete: it failed at `{results['workloads'][-1]['name']}`.")
    elif not (options.no_peers or options.no_python or options.sweep):
        try:
            run_python(results)
        except KeyboardInterrupt:
            results["notes"].append("The run is incomplete: it was interrupted among the Python peers.")
            status = 1
    return results, status


def main() -> int:
    options = read_options()
    if options.out:  # before the run, whose results would otherwise be lost
        options.out.mkdir(parents=True, exist_ok=True)
    try:
        results, status = (json.loads(options.saved.read_text()), 0) if options.saved else measure(options)
        run = load(results)
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        sys.exit(f"{options.saved or options.binary}: these are not the benchmark's results: {error!r}")
    if not run.rows:
        sys.exit("There are no results to report.")
    folder = options.out or BUILD / "bench-results" / ("sweep" if run.is_sweep else "")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
    report = markdown(run)
    (folder / "table.md").write_text(report, encoding="utf-8")
    (folder / "chart.svg").write_text(svg(run), encoding="utf-8")
    print(f"\n{report}\nWrote results.json, table.md and chart.svg in {folder}")
    return 1 if status else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(str(error))
