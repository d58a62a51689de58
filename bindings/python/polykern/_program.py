"""Users' kernels."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from . import _core
from ._errors import ArgumentError, ArgumentTypeError

if TYPE_CHECKING:
    from typing_extensions import Self


class Kernel(Protocol):
    def __call__(
        self,
        *arguments: Any,
        range: int | Sequence[int],
        group: int | Sequence[int] | None = None,
        tune: Mapping[str, Sequence[Any]] | None = None,
        **named: Any,
    ) -> None: ...


class MissingKernelError(ArgumentError, AttributeError):
    """`hasattr` needs an AttributeError."""


class Program(_core.Program):
    """Source in the kernel language. Each kernel is an attribute, or `program["name"]`:

        program.histogram(counts, data, range=n, group=None, BINS=64)

    Arguments go by position, by keyword, or in a dict after those by position. `name` stands for the source in
    messages, and `uses` are programs whose helpers, types and constants this one may use.
    """

    # Any public method here would hide a kernel of the same name.

    def __new__(cls, source: str, *, name: str | None = None, uses: Iterable[Program] = ()) -> Self:
        used = tuple(uses)
        if not all(isinstance(program, Program) for program in used):
            raise ArgumentTypeError("uses must hold only Programs")
        return super().__new__(cls, source, name, used)

    def __getitem__(self, name: str) -> Kernel:
        names = _core.kernel_names(self)
        if name not in names:
            raise MissingKernelError(f"the program has no kernel named {name!r}; it has {', '.join(names) or 'none'}")
        return functools.partial(_core.launch, self, name)

    def __getattr__(self, name: str) -> Kernel:
        kernel = self.__dict__[name] = self[name]
        return kernel

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_core.kernel_names(self)})

    def __repr__(self) -> str:
        return f"<polykern.Program with the kernels {', '.join(_core.kernel_names(self)) or 'none'}>"
