"""Running out of memory, and Ctrl-C."""

import os

import polykern as pk
import pytest
from support import run_script

# The kernel would run for hours. It is compiled first, and a timer then stands in for the keyboard.
PRELUDE = """
import os, signal, sys, threading, time, numpy as np, polykern as pk
program = pk.Program('''kernel spin(u32 x[:], i64 rounds) {
    u32 state = x[0];
    for (i64 i = 0; i < rounds; i++)
        state = (state ^ state >> 7) * 1664525 + 1;
    x[0] = state;
}''')
x, host, ENDLESS = pk.zeros(1, "uint32"), np.zeros(1, "uint32"), 1 << 42
signal.signal(signal.SIGINT, signal.default_int_handler)
def soon(number, seconds=0.3):
    threading.Timer(seconds, os.kill, (os.getpid(), number)).start()
"""

WAITS = {
    "reading": "program.spin(x, rounds, range=1); x.numpy()",
    "waiting": "program.spin(x, rounds, range=1); pk.current_queue().wait()",
    "on the host": "program.spin(host, rounds, range=1)",
    "uploading": "program.spin(x, rounds, range=1); pk.array([1, 2])",
    "another group": "program.spin(x, rounds, range=1, group=1 + (rounds > 1)); float(x[0])",
    "tuning": "program.spin(x, rounds, range=1, tune={'group': [1, 1 + (rounds > 1)]}); x.numpy()",
    "own queue": "with pk.Queue(): y = x.copy(); program.spin(y, rounds, range=1); y.numpy()",
    "behind a thread": "program.spin(x, rounds, range=1); threading.Thread(target=x.numpy, daemon=True).start(); "
    "time.sleep(0.1); x.numpy()",
}


@pytest.mark.parametrize("name", WAITS)
def test_ctrl_c_ends_a_wait(name):
    """If it did not, the script would outlast the limit on its time. What it holds must be freed without a wait, too."""
    run_script(
        f"""{PRELUDE}
def wait(rounds):
    {WAITS[name]}
wait(1)
time.sleep(0.1)
try:
    soon(signal.SIGINT)
    wait(ENDLESS)
except KeyboardInterrupt:
    pass
else:
    os._exit(1)
os._exit(0)
"""
    )


def test_a_handler_may_use_the_queue_that_is_waited_for_and_the_wait_goes_on():
    run_script(
        f"""{PRELUDE}
other, seen = pk.array([1, 2]), []
program.spin(x, 1, range=1)
signal.signal(signal.SIGUSR1, lambda *_: seen.append((other + 1).numpy().tolist()))
soon(signal.SIGUSR1, 0.1)
while not seen:
    program.spin(x, 300_000_000, range=1)
    x.numpy()
assert seen == [[2, 3]]
"""
    )


def test_too_little_memory_is_an_error_at_once():
    if not pk.current_queue().device.is_cpu or "san" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("this limits the address space, which only a plain process on a CPU can stand")
    run_script("""
        import resource, polykern as pk
        assert float(pk.zeros(1)[0]) == 0
        limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (1 << 30)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            pk.zeros(200_000_000)
        except MemoryError:
            assert float(pk.zeros(1000)[0]) == 0
        else:
            raise AssertionError("it fitted")
        """)
