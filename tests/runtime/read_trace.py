"""Counts a trace's tracks and slices, and fails if two slices on one track overlap."""

import json
import sys
from collections import Counter
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
slices = [event for event in events if event["ph"] == "X"]
ends = {}
for event in slices:
    start = round(event["ts"] * 1000)
    assert start >= ends.get(event["tid"], 0), event
    ends[event["tid"]] = start + round(event["dur"] * 1000)

print(sum(event["name"] == "thread_name" for event in events), "tracks")
for (category, name), count in Counter((event["cat"], event["name"]) for event in slices).items():
    print(f"{category} {name}: {count}")
