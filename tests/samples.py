"""Tables that every independent reader must get right."""

import csv
import io
import math
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from harness import bag, numbered

# Each column's Delta type and values: the ends of its range, and whatever else readers and statistics trip on.
EVERY_TYPE = {
    "whole": ("long", [0, -1, 2**63 - 1, -(2**63), 2**53 + 1]),
    "wide": ("decimal(38,0)", [Decimal(10**38 - 1), Decimal(1 - 10**38), Decimal(2**64), Decimal(0), Decimal(-1)]),
    "fraction": ("double", [0.1, -2.5, 1.7976931348623157e308, 5e-324, 1e21]),
    "unbounded": ("double", [1.5, math.inf, -math.inf, 0.0, -7.25]),
    "fine": ("decimal(38,20)", [Decimal(text) for text in ("0.12345678901234567891", "-3.5", "1", "0", "77.25")]),
    "flag": ("boolean", [True, False, True, True, False]),
    "day": ("date", [date(1, 1, 1), date(9999, 12, 31), date(1969, 12, 31), date(2024, 2, 29), date(1582, 10, 10)]),
    "moment": (
        "timestamp",
        [
            datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
            datetime(1500, 3, 1, 0, 0, 0, 1, UTC),
            datetime(2024, 2, 29, 12, 30, tzinfo=UTC),
            datetime(2400, 1, 1, 0, 0, 0, 999999, UTC),
            datetime(1970, 1, 1, tzinfo=UTC),
        ],
    ),
    "text": ("string", ["plain", 'a "quote", a\nbreak, a \\', "Größe", "\U0001f600" * 100 + "z", "!" * 300]),
    "nothing": ("string", [None] * 5),
}
AWKWARD_NAMES = ["Order No.", "Net Weight (kg)", "ship, via", "a.b", "Größe", "x=y;{z}"]


def as_csv(names, rows):
    text = io.StringIO()
    csv.writer(text).writerows([names, *rows])
    return text.getvalue().replace("inf,", "Infinity,")


def load_every_type(mirror):
    """Returns the rows: a key, then EVERY_TYPE's columns. The last has only its key."""
    values = [*zip(*(column for _, column in EVERY_TYPE.values()), strict=True), (None,) * len(EVERY_TYPE)]
    rows = [(key, *row) for key, row in enumerate(values)]
    mirror.write("all.csv", as_csv(["key", *EVERY_TYPE], rows))
    mirror.run()
    return rows


def load_awkward_names(mirror):
    rows = [tuple(range(first, first + len(AWKWARD_NAMES))) for first in (10, 20, 30)]
    mirror.write("names.csv", as_csv(AWKWARD_NAMES, rows))
    mirror.run()
    return rows


def load_many_rows(mirror):
    """Enough for several row groups, with columns that suit a dictionary, never do, and stop doing so."""
    rng = random.Random(1)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    rows = [
        (
            key,
            rng.choice(["red", "green", "blue", None]),
            rng.randrange(-(10**6), 10**6) / 100 if key % 7 else None,
            start + timedelta(microseconds=key * 1_000_003),
            f"note {rng.getrandbits(48):x}" if key > 20_000 else "none yet",
            key % 3 == 0 if key % 5 else None,
        )
        for key in range(150_000)
    ]
    mirror.write("many.csv", as_csv(["key", "colour", "amount", "moment", "note", "flag"], rows))
    mirror.run()
    return rows


def load_past_a_checkpoint(mirror):
    """Adds, changes and deletes files until there is a checkpoint, then removes the commits that it stands for."""
    files = {}

    def edit(turn):
        files[f"{turn % 4}.csv"] = numbered(turn * 10, 3)
        mirror.write_rows(f"{turn % 4}.csv", numbered(turn * 10, 3))
        if turn % 5 == 4 and files.pop(name := f"{(turn + 1) % 4}.csv", None):
            (mirror.source / name).unlink()
        mirror.run()

    log = mirror.table / "_delta_log"
    turn = 0
    while not (log / "_last_checkpoint").exists():
        assert turn < 200, "no checkpoint was written"
        edit(turn)
        turn += 1
    (checkpoint,) = log.glob("*.checkpoint.parquet")
    edit(turn)
    for commit in log.glob("*.json"):
        if commit.name[:20] < checkpoint.name[:20]:
            commit.unlink()
    return bag(row for rows in files.values() for row in rows)
