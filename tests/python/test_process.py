"""Starting, forking and ending."""

import os
import re
import shutil
import subprocess

import polykern as pk
import pytest
from support import ROOT, run_script, skip_without_tool


@pytest.mark.host
def test_importing_opens_no_device_and_imports_no_other_library():
    run_script(
        """
        import sys, polykern as pk
        assert not {"torch", "cupy", "jax", "ml_dtypes", "scipy"} & set(sys.modules)
        assert not any(name in open("/proc/self/maps").read() for name in ("libOpenCL", "libcuda", "libamdhip"))
        try:
            pk.empty(1)
        except pk.UnavailableError as error:
            assert "POLYKERN_BACKEND" in str(error)
        else:
            sys.exit("it fell back to another device")
        """,
        env={**os.environ, "POLYKERN_BACKEND": "opencl:no such device"},
    )


@pytest.mark.host
def test_the_extension_exports_only_its_entry():
    skip_without_tool(not shutil.which("nm"), "there is no nm")
    symbols = subprocess.check_output(["nm", "-D", pk._core.__file__], text=True)
    assert re.findall(r"^[0-9a-f]+ \w (\S+)", symbols, re.MULTILINE) == ["PyInit__core"]
    assert " pk_" not in symbols


@pytest.mark.host
@pytest.mark.parametrize("layout", ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"], ids=["cu13", "cu12"])
def test_the_folders_of_nvidias_wheels_are_given_to_the_library(layout, tmp_path, monkeypatch):
    (tmp_path / layout).mkdir(parents=True)
    added = []
    monkeypatch.setattr("sys.path", [str(tmp_path), str(tmp_path / "absent")])
    monkeypatch.setattr(pk._core, "add_library_folder", added.append)
    pk._libraries.add_wheel_folders()
    assert added == [os.fsencode(tmp_path / layout)]


def test_exit_is_clean_with_live_loans_and_busy_threads():
    done = run_script("""
        import threading, numpy as np, polykern as pk
        host = np.ones(8, np.float32)
        kept = pk.from_dlpack(host)
        exported = np.from_dlpack(kept), pk.array(host).__dlpack__()
        cycle = [pk.from_dlpack(host.copy()), pk.Queue()]
        cycle.append(cycle)
        started = threading.Semaphore(0)

        def work():
            while True:
                x = pk.from_dlpack(host.copy())
                x += x
                started.release()

        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(20):
            started.acquire()
        """)
    assert done.stderr == ""


def test_a_forked_child_gets_an_error_even_if_a_thread_was_inside_a_call():
    run_script("""
        import os, threading, warnings, numpy as np, polykern as pk
        warnings.simplefilter("ignore", DeprecationWarning)
        x, started, stop = pk.array(np.ones(1 << 22, np.float32)), threading.Event(), threading.Event()

        def work():
            while not stop.is_set():
                x.numpy()
                started.set()

        thread = threading.Thread(target=work)
        thread.start()
        started.wait()
        for _ in range(5):
            if os.fork() == 0:
                try:
                    x.numpy()
                except pk.ForkedError:
                    del x
                    os._exit(0)
                os._exit(1)
            assert os.wait()[1] == 0
        stop.set()
        thread.join()
        """)


def test_the_default_queues_profile_is_printed_at_exit():
    script = "import polykern as pk; x = pk.array([1.0], 'float32'); pk.map('x += x', x=x)"
    assert "x += x" in run_script(script, env={**os.environ, "POLYKERN_PROFILE": "1"}).stderr


def manual_listings():
    return re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("needs_torch", [False, True], ids=["plain", "torch"])
def test_the_manuals_listings_print_what_they_say(needs_torch, capsys):
    """They run in order, in one namespace. A comment after a print is its output."""
    listings = [listing for listing in manual_listings() if needs_torch or "torch" not in listing]
    if needs_torch and (
        pk.current_queue().device.backend != "cuda" or not pytest.importorskip("torch").cuda.is_available()
    ):
        pytest.skip("torch needs a CUDA device")
    assert len(listings) >= 5
    namespace = {}
    for listing in listings:
        exec(listing, namespace)  # noqa: S102
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", listing)
