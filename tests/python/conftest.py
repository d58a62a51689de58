"""The tests run on the device that POLYKERN_BACKEND selects. Those marked `host` run once, not on every device."""

import os
import re

import polykern as pk
import pytest
from hypothesis import HealthCheck, Phase, settings
from support import HAS_F64, IS_FULL

# Every new layout compiles a kernel, so there is no deadline, and there are few examples.
settings.register_profile(
    "polykern",
    derandomize=True,
    database=None,
    deadline=None,
    report_multiple_bugs=False,
    max_examples=40 if IS_FULL else 7,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
)
settings.load_profile("polykern")


def pytest_configure(config):
    config.addinivalue_line("markers", "host: says nothing about a particular device")
    config.addinivalue_line("markers", "operators: compiles so many kernels that it is a suite of its own")
    config.addinivalue_line("markers", "einsum: likewise")
    if os.environ.get("PK_TEST_AS_CMOCKA"):
        config.pluginmanager.register(CmockaReport())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On a device without f64, a call that is refused by that name skips the rest of the test."""
    try:
        return (yield)
    except pk.UnsupportedError as error:
        if HAS_F64 or "f64" not in str(error):
            raise
    pytest.skip("the device has no f64, and says so")


class CmockaReport:
    """Prints the lines that tests/run counts. It shows each reason for skipping, with the first test that had it."""

    def __init__(self):
        self.reasons = set()

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.print(report)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.print(report)

    def print(self, report):
        name = re.sub(r"\W", "_", report.nodeid.rpartition("/")[2].replace(".py::test", "").removeprefix("test_"))
        if report.skipped:
            reason = report.longrepr[2].removeprefix("Skipped: ")
            if reason not in self.reasons:
                print(f"skipped: {reason}")
            self.reasons.add(reason)
            print(f"[  SKIPPED ] {name}", flush=True)
        elif report.failed:
            print(f"{report.longreprtext}\n{report.capstdout}{report.capstderr}[  FAILED  ] {name}", flush=True)
        else:
            print(f"[       OK ] {name}", flush=True)
