"""A workload as polykern-bench describes it. bench/operations/workload.h says what the fields mean."""

from dataclasses import dataclass
from typing import Any

MAPS = ("copy", "add", "axpy", "scale_add")
PRODUCTS = ("matvec", "symmetric")


@dataclass(frozen=True)
class Operand:
    """Unlike the description's, these tuples are in the order of memory, slowest axis first."""

    type: str
    order: tuple[int, ...]
    picks: tuple[str, ...]
    stored: tuple[int, ...]
    sizes: tuple[int, ...]
    offset: int

    @property
    def listed(self) -> tuple[int, ...]:
        return tuple(axis for axis, pick in enumerate(self.picks) if pick in ("sorted", "shuffled"))


@dataclass(frozen=True)
class Workload:
    """Its output is row-major, so the new array that a library returns serves for it."""

    name: str
    operation: str
    sizes: tuple[int, ...]
    inputs: tuple[Operand, ...]
    output: Operand
    copies: int

    @property
    def reduced(self) -> tuple[int, ...]:
        """The workload's axes that the output lacks."""
        return tuple(
            sorted(a for a, pick in zip(self.output.order, self.output.picks, strict=True) if pick == "absent")
        )


def parse(line: dict[str, Any]) -> Workload:
    def operand(fields: dict[str, Any]) -> Operand:
        order = tuple(fields["order"])
        picks = tuple(fields["picks"][axis] for axis in order)
        stored = tuple(fields["stored"][axis] for axis in order)
        sizes = tuple(1 if fields["picks"][axis] == "absent" else line["sizes"][axis] for axis in order)
        return Operand(fields["type"], order, picks, stored, sizes, fields["offset"])

    inputs = tuple(operand(fields) for fields in line["inputs"])
    return Workload(
        line["name"], line["operation"], tuple(line["sizes"]), inputs, operand(line["output"]), line["copies"]
    )
