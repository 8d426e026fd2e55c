"""The acceptance cases of ../shared/cases/files, through their own checker."""

import subprocess
import sys

import pytest

from harness import ENVIRONMENT, SHARED, SILT


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
def test_every_case_passes():
    command = [sys.executable, SHARED / "cases/check", "files", "--silt", SILT]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=False)
    case_count = len(list(SHARED.glob("cases/files/*")))
    assert done.stdout.endswith(f"{case_count} passed, 0 failed\n"), done.stdout + done.stderr
