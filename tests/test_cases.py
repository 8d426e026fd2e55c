"""The acceptance cases of ../shared/cases/files that are CSV."""

import json
import re
from datetime import date, datetime
from decimal import Decimal

from harness import FAILED, HELD, SHARED, Mirror, bag, each_shared, finish

OTHER_FORMATS = ("excel-", "ignored-files", "json-", "parquet-")
CASES = [case for case in sorted(SHARED.glob("cases/files/*")) if not case.name.startswith(OTHER_FORMATS)]


def spelled(value):
    """A value as expect.json has it."""
    match value:
        case datetime():
            return value.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
        case date():
            return value.isoformat()
        case Decimal():
            return f"{value:f}"
    return value


@each_shared("case", CASES)
def test_case(case, tmp_path):
    expected = json.loads((case / "expect.json").read_bytes())
    mirror, args = Mirror(case / "in", tmp_path / "table"), expected.get("args", [])
    if "error" in expected:
        done = finish(mirror.start(*args))
        assert done.returncode in (FAILED, HELD), done.stderr
        message = done.stderr.replace(str(case), "").replace(str(tmp_path), "")
        assert re.search(expected["error"], message, re.IGNORECASE | re.DOTALL)
        return

    mirror.run(*args)
    assert list(mirror.schema().items()) == list(expected["schema"].items())
    rows = bag(map(spelled, row) for row in mirror.rows().elements())
    if "rows" in expected:
        assert rows == bag(expected["rows"])
    else:
        assert rows.total() == expected["count"]
        assert not bag(expected["contains"]) - rows
