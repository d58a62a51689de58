"""Turns a run's results.json into tables, verdicts on the targets, and a chart."""
