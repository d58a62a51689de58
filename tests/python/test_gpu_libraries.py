"""PyTorch, CuPy and JAX on a GPU. Slow work precedes each step that must wait, so a missing wait gives old values."""

import contextlib
import gc
import os

import numpy as np
import polykern as pk
import pytest
from support import assert_same, copy_late, twice, whole_numbers

ONES = np.ones(8, np.float32)
SLOW_CYCLES = 100_000_000


def need(name):
    if pk.current_queue().device.backend != "cuda":
        pytest.skip(f"{name} needs a CUDA device")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip(name)


class Torch:
    def __init__(self):
        self.module = need("torch")
        if not self.module.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")

    def tensor(self, host):
        return self.module.tensor(host, device="cuda")

    def synchronize(self):
        self.module.cuda.synchronize()

    def side_stream(self):
        self.synchronize()
        return self.module.cuda.stream(self.module.cuda.Stream())

    def stall(self):
        self.module.cuda._sleep(SLOW_CYCLES)

    def numpy(self, tensor):
        return tensor.cpu().numpy()

    def address(self, tensor):
        return tensor.data_ptr()

    def allocated(self):
        return self.module.cuda.memory_allocated()


class Cupy:
    def __init__(self):
        self.module = need("cupy")
        source = 'extern "C" __global__ void stall(long long n) { for (long long t = clock64(); clock64() - t < n;); }'
        self.kernel = self.module.RawKernel(source, "stall")

    def tensor(self, host):
        return self.module.array(host, blocking=True)

    def synchronize(self):
        self.module.cuda.runtime.deviceSynchronize()

    def side_stream(self):
        self.synchronize()
        return self.module.cuda.Stream(non_blocking=True)

    def stall(self):
        self.kernel((1,), (1,), (np.int64(SLOW_CYCLES),))

    def numpy(self, tensor):
        return tensor.get()

    def address(self, tensor):
        return tensor.data.ptr

    def allocated(self):
        return self.module.get_default_memory_pool().used_bytes()


@pytest.fixture(params=[Torch, Cupy], ids=["torch", "cupy"])
def library(request):
    return request.param()


@pytest.fixture
def torch():
    return Torch().module


def test_tensors_are_operands_with_no_copy(library):
    host, x = whole_numbers((64, 4096)), whole_numbers(2048, seed=1)
    A, y = library.tensor(host), library.tensor(np.zeros(64, np.float32))
    assert pk.matvec(A[:, ::2], library.tensor(x), out=y) is y
    np.testing.assert_array_equal(library.numpy(y), host[:, ::2] @ x)
    assert library.address(library.module.from_dlpack(pk.from_dlpack(A)[1:])) == library.address(A[1:])
    assert_same(pk.matvec(pk.from_dlpack(A).oindex[[5, 1, 2], :2048], x), host[[5, 1, 2], :2048] @ x)
    assert_same(pk.array(x) + library.tensor(x), 2 * x)
    assert_same(pk.array(x)[library.tensor(np.int64([3, -1, 0]))], x[[3, -1, 0]])


@pytest.mark.parametrize("stream", ["default", "side"])
@pytest.mark.parametrize("queue", ["none", "entered"])
@pytest.mark.parametrize("operands", ["tensors", "imported", "exported"])
@twice
def test_work_is_ordered_with_the_current_stream_in_both_directions(library, stream, queue, operands):
    if operands == "exported":
        ours = [pk.zeros(8, "float32") for _ in range(2)]
        x, y = map(library.module.from_dlpack, ours)
    else:
        x, y = library.tensor(0 * ONES), library.tensor(0 * ONES)
        ours = [pk.from_dlpack(t) if operands == "imported" else t for t in (x, y)]
    entered = pk.Queue() if queue == "entered" else contextlib.nullcontext()
    with library.side_stream() if stream == "side" else contextlib.nullcontext():
        library.stall()
        x += 1
        with entered:
            copy_late(ours[1], ours[0], 1)
        np.testing.assert_array_equal(library.numpy(y), ONES)
        x += 1
        with entered:
            copy_late(ours[1], ours[0])
        np.testing.assert_array_equal(library.numpy(y), 2 * ONES)


@twice
def test_a_consumers_stream_waits_for_our_work(library):
    x, ones = pk.zeros(8, "float32"), pk.array(ONES)
    with library.side_stream():
        copy_late(x, ones)
        np.testing.assert_array_equal(library.numpy(library.module.from_dlpack(x)), ONES)


@twice
def test_a_result_is_ordered_after_its_stream_is_left(library):
    x = library.tensor(0 * ONES)
    with library.side_stream():
        library.stall()
        x += 1
        total = pk.reduce("sum", "x", x=x)
    assert float(total) == 8


@pytest.mark.parametrize("earlier_calls", [0, 3])
@twice
def test_a_tensor_is_held_until_the_work_ends(library, earlier_calls):
    y, queue = pk.zeros(8, "float32"), pk.Queue()

    def let_go():
        gc.collect()
        for _ in range(2):
            library.synchronize()
            queue.wait()

    let_go()
    before = library.allocated()
    with library.side_stream(), queue:
        x = library.tensor(ONES)
        for _ in range(earlier_calls):
            copy_late(y, x, 1)
        copy_late(y, x)
        del x
        pk.empty(1)  # any call may let go of a tensor
        assert library.allocated() > before
    let_go()
    assert library.allocated() == before
    assert_same(y, ONES)


def test_a_tensor_that_changes_in_place_is_seen_as_it_is_now(torch):
    x = torch.arange(6.0, device="cuda").reshape(2, 3)
    for change in [lambda: None, x.t_, lambda: x.set_(torch.ones(3, 2, device="cuda")), lambda: x.resize_(2, 2)]:
        change()
        for _ in range(3):
            assert_same(pk.reduce("sum", "x", x=x, axis=0), x.sum(0).cpu().numpy())


def test_a_tensor_that_keeps_coming_back_has_its_flags_looked_at_each_time(torch):
    z = torch.tensor([1 + 2j, 3 + 4j], device="cuda")
    x = z.imag
    for _ in range(4):
        assert (float(pk.reduce("sum", "x", x=x)), complex(pk.reduce("sum", "z", z=z))) == (6, 4 + 6j)
    z.data = z.conj()
    assert complex(pk.reduce("sum", "z", z=z)) == 4 - 6j
    x.data = z.imag
    with pytest.raises(pk.ArgumentError, match=r"x\.resolve_neg"):
        pk.reduce("sum", "x", x=x)
    weights = torch.ones(3, device="cuda")
    for _ in range(4):
        assert float(pk.reduce("sum", "x", x=weights)) == 3
    with pytest.raises(pk.ArgumentError, match=r"x\.detach"):
        pk.reduce("sum", "x", x=weights.requires_grad_())


@pytest.mark.parametrize("warm_ups", [0, 3])
def test_calls_are_captured_by_torch_cuda_graph(torch, warm_ups):
    host = whole_numbers((300, 4096))
    rows = [7, 0, 299, 4, 4]
    A, x = pk.array(host).oindex[rows], torch.zeros(4096, device="cuda")
    y, steps, queue = torch.zeros(5, device="cuda"), pk.zeros((), "float32"), pk.Queue()

    def step():
        doubled = x * 2
        product = pk.matvec(A, doubled)
        with queue:
            pk.map("y = p + 1", y=y, p=product)
        y.mul_(3)
        pk.map("n += 1", n=steps)
        return pk.reduce("sum", "y", y=y)

    for _ in range(warm_ups):
        step()
    steps[...] = 0
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = step()
    assert float(steps) == 0
    for seed in range(3):
        values = whole_numbers(4096, seed=seed)
        x.copy_(torch.from_numpy(values))
        torch.cuda._sleep(SLOW_CYCLES)
        graph.replay()
        expected = 3 * (host[rows] @ (2 * values) + 1)
        assert float(total) == expected.sum() and float(steps) == seed + 1
        np.testing.assert_array_equal(y.cpu().numpy(), expected)


def test_a_wait_is_refused_under_capture_and_the_graph_survives(torch):
    x, graph = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for wrong in [lambda: pk.map("x += y", x=x, y=ONES), lambda: pk.from_dlpack(x).numpy()]:
            with pytest.raises(pk.CaptureError):
                wrong()
        pk.map("x += x", x=x)
    graph.replay()
    graph.replay()
    assert x.tolist() == [4] * 8


def test_calls_are_captured_by_cupy():
    cupy = Cupy()
    x = cupy.tensor(ONES)
    with cupy.side_stream() as stream:
        stream.begin_capture()
        pk.map("x += x", x=x)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        np.testing.assert_array_equal(x.get(), 4 * ONES)


@twice
def test_a_replay_is_ordered_with_the_current_stream(library):
    x, y = library.tensor(0 * ONES), library.tensor(0 * ONES)
    with pk.Recording() as steps:
        copy_late(y, x, 1)
    with library.side_stream():
        library.stall()
        x += 1
        steps.replay()
        np.testing.assert_array_equal(library.numpy(y), ONES)


@twice
def test_two_libraries_on_different_streams_meet_in_one_call():
    first, second = Torch(), Cupy()
    x, y = second.tensor(0 * ONES), first.tensor(0 * ONES)
    with first.side_stream(), second.side_stream():
        second.stall()
        x += 1
        copy_late(y, x)
        x += 1
        np.testing.assert_array_equal(first.numpy(y), ONES)


def test_cupys_reversed_views_go_both_ways():
    cupy, host = Cupy(), np.arange(8, dtype=np.float32)
    assert_same(pk.from_dlpack(cupy.tensor(host)[::-1]), host[::-1])
    np.testing.assert_array_equal(cupy.module.from_dlpack(pk.array(host)[::-1]).get(), host[::-1])


@pytest.mark.parametrize("where", ["cpu", "cuda"])
def test_torchs_lazy_flags_and_gradients_are_minded(where):
    torch = Torch().module if where == "cuda" else pytest.importorskip("torch")
    z = torch.tensor([1 + 2j, 3 - 4j], device=where)
    assert complex(pk.reduce("sum", "z", z=z.conj())) == 4 + 2j
    pk.map("z = 1 + a", z=z.conj(), a=1j)
    assert z.tolist() == [1 - 1j] * 2
    with pytest.raises(pk.ArgumentError, match=r"x\.resolve_neg"):
        pk.reduce("sum", "x", x=z.conj().imag)
    weights = torch.nn.Parameter(torch.ones(3, device=where))
    with pytest.raises(pk.ArgumentError, match=r"x\.detach"):
        pk.reduce("sum", "x", x=weights)
    with torch.no_grad():
        assert float(pk.reduce("sum", "x", x=weights)) == 3
    assert float(pk.reduce("sum", "x", x=weights.detach().bfloat16())) == 3
    for wrong in [weights.detach().to_sparse(), torch.ones(3, device="meta"), weights.detach().to(torch.float8_e5m2)]:
        with pytest.raises(pk.Error):
            pk.reduce("sum", "x", x=wrong)


@twice
def test_jax_is_ordered_through_dlpack():
    jax = need("jax")
    slow = jax.jit(lambda m: jax.lax.fori_loop(0, 100, lambda i, a: a @ m + 1, 0 * m)[0, :8] / 100)
    assert float(pk.reduce("sum", "x", x=slow(jax.numpy.eye(4096)))) == pytest.approx(8)
    x, ones = pk.zeros(8, "float32"), pk.array(ONES)
    copy_late(x, ones)
    np.testing.assert_array_equal(np.asarray(jax.numpy.from_dlpack(x) * 2), 2 * ONES)


def test_a_jax_array_is_no_output():
    jax = need("jax")
    with pytest.raises(pk.ArgumentError, match="read-only"):
        pk.map("x = 1", x=jax.numpy.zeros(8))


@pytest.mark.parametrize("where", ["cpu", "cuda"])
@pytest.mark.parametrize("lend", [lambda tensor: tensor, pk.from_dlpack], ids=["tensor", "imported"])
def test_autograd_learns_of_a_write(where, lend):
    torch = Torch().module if where == "cuda" else pytest.importorskip("torch")
    weights, x = torch.ones(3, device=where, requires_grad=True), torch.ones(3, device=where)
    loss = (weights * x).sum()
    pk.map("y = x", y=torch.ones(3, device=where), x=lend(x))
    loss.backward(retain_graph=True)
    pk.map("x *= 2", x=lend(x))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
