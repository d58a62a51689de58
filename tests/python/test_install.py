"""pip builds and installs the package, as it would for a user. It needs a package index."""

import os
import shutil
import subprocess
import sys

import pytest
from support import IS_FULL, ROOT, run_script, skip_without_tool

pytestmark = [pytest.mark.host, pytest.mark.skipif(not IS_FULL, reason="installing with pip needs --full")]

GATHERED_MATVEC = """
    import importlib.metadata, sys, numpy as np, polykern as pk
    assert pk.__file__.startswith(sys.prefix)
    A, x = np.arange(72, dtype=np.float32).reshape(6, 12), np.arange(10, dtype=np.float32)
    assert (pk.matvec(pk.array(A)[[0, 3, 4], :10], x).numpy() == A[[0, 3, 4], :10] @ x).all()
    assert (pk.array([7, -7]) // 2).numpy().tolist() == [3, -4]

    installed = importlib.metadata.distribution("polykern")
    assert installed.version == pk.__version__ and "-abi3-" in installed.read_text("WHEEL")
    assert {file.parts[0] for file in installed.files} == {"polykern", f"polykern-{pk.__version__}.dist-info"}
    assert {"py.typed", "_core.pyi", "_core.abi3.so"} <= {file.name for file in installed.files}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_of_the_working_tree(folder):
    """What is tested is the tree as it is, whether or not that has been committed."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Test", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", ["folder", "git"])
def test_pip_installs_into_a_new_environment(source, tmp_path):
    skip_without_tool(
        source == "git" and not (shutil.which("git") and (ROOT / ".git").exists()), "this is no git checkout"
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", tmp_path / "venv", env=environment)
    index = subprocess.run(
        [python, "-m", "pip", "install", "--retries=1", "numpy"], capture_output=True, check=False, env=environment
    )
    skip_without_tool(index.returncode != 0, "pip cannot reach a package index")
    what = "." if source == "folder" else commit_of_the_working_tree(tmp_path / "checkout")
    run(python, "-m", "pip", "install", "--no-cache-dir", what, cwd=ROOT, env=environment)
    run_script(GATHERED_MATVEC, python=python, cwd=tmp_path, env=environment)
