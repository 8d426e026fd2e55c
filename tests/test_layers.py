"""The check that keeps the folders of src/ in layers."""

import subprocess
import sys

import pytest

from harness import ROOT


def check(folder):
    return subprocess.run([sys.executable, ROOT / "scripts/check_layers.py", folder], capture_output=True, text=True)


def test_the_source_is_in_layers():
    done = check(ROOT / "src")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("folder", "header", "fault"),
    [
        ("delta", '"base/a.h"', None),
        ("cli", '"silt.h"', None),
        ("cli", '"cli/a.h"', None),
        ("base", '"delta/a.h"', "base/x.c:2: base may not include delta/a.h"),
        ("base", "<delta/a.h>", "base may not include"),
        ("base", '"../delta/a.h"', "base may not include"),
        ("cli", '"base/a.h"', "cli may not include"),
        ("extras", '"base/a.h"', "extras has no place"),
    ],
)
def test_the_check(tmp_path, folder, header, fault):
    for path in ("base/a.h", "delta/a.h", "cli/a.h", f"{folder}/x.c"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("#include <sys/types.h>\n" + path.endswith(".c") * f"#include {header}\n")
    done = check(tmp_path)
    assert done.returncode == bool(fault)
    assert (fault or "") in done.stderr
