"""Times gather-then-cuBLAS as a PyTorch user writes it, for the benchmark's views.

Prints "workload<TAB>seconds" lines, each for the fastest of several formulations.
"""

import statistics
import sys
from collections.abc import Callable

import torch

BATCHES = 11
CALLS = 16


def median_seconds(call: Callable[[], torch.Tensor]) -> float:
    times: list[float] = []
    for _ in range(1 + BATCHES):
        start = torch.cuda.Event(enable_timing=True)
        end = torch.cuda.Event(enable_timing=True)
        call()
        start.record()
        for _ in range(CALLS):
            call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e-3 / CALLS)
    return statistics.median(times[1:])


def time_view(matrix: torch.Tensor, share: int, is_sorted: bool, is_transposed: bool) -> float:
    n = matrix.shape[0]
    rows = torch.randperm(n, device="cuda")[: n // 2]
    columns = torch.randperm(n, device="cuda")[: n // share]
    if is_sorted:
        rows, columns = rows.sort().values, columns.sort().values
    x = torch.rand(len(rows if is_transposed else columns), device="cuda") - 0.25
    gathers: list[Callable[[], torch.Tensor]] = [
        lambda: matrix[rows[:, None], columns],
        lambda: matrix[rows][:, columns],
        lambda: matrix.index_select(0, rows).index_select(1, columns),
        lambda: matrix.index_select(0, rows).gather(1, columns.expand(len(rows), -1)),
    ]
    view = gathers[0]().double()
    expected = (view.T if is_transposed else view) @ x.double()

    def time_gather(gather: Callable[[], torch.Tensor]) -> float:
        def product() -> torch.Tensor:
            return torch.mv(gather().T if is_transposed else gather(), x)

        if not (product() - expected).norm() <= 1e-5 * expected.norm():
            sys.exit("PyTorch's product is wrong")
        return median_seconds(product)

    return min(time_gather(gather) for gather in gathers)


def main() -> None:
    n = int(sys.argv[1])
    torch.manual_seed(1)
    matrix = torch.rand(n, n, device="cuda") - 0.25
    for name, share, is_sorted, is_transposed in [
        ("A[r,c] x, sorted", 2, True, False),
        ("A[r,c] x, shuffled", 2, False, False),
        ("A[r,c]' x, shuffled", 2, False, True),
        ("A[r,c] x, 1/32 of the columns", 32, False, False),
    ]:
        print(f"{name}\t{time_view(matrix, share, is_sorted, is_transposed)}")


if __name__ == "__main__":
    main()
