"""Each file of ../shared/corpora/csv gives the values that Python's csv module finds, or is held for a known cause."""

import csv
import gzip
import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from harness import HELD, SHARED, Mirror, bag, each_shared

FILES = [
    path
    for path in sorted(SHARED.glob("corpora/csv/**/*"))
    if path.suffix in (".csv", ".tsv", ".txt", ".gz") and path.stem != "LICENSE"
]
NOT_UTF8 = {"test_latin1.csv", "avengers.csv", "biopics.csv", "food-world-cup-data.csv", "StarWars.csv"}
DELIMITERS = {
    "dummy.tsv": "\t",
    "event-notification-rpt-lastmonth.txt": "|",
    "male-flight-attendants.tsv": "\t",
    "sniff_limit.csv": ";",
    "unemployment.tsv": "\t",
}
# The line at fault, and words of the message.
HELD_FILES = {
    "test_empty_columns.csv": (3, "4 fields"),
}
# Lines above the header that are not rows of the table.
TITLE_LINES = {"NFL_fandom_data-google_trends.csv": 1}
DECIMAL_COMMAS = {"test_locale.csv"}

NULL_WORDS = {"", "NULL", "N/A", "NA", "#N/A"}
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
TIME_FORMATS = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%m/%d/%Y %H:%M:%S"]


def read_independently(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = data.decode("latin1" if path.name in NOT_UTF8 else "utf-16" if "utf16" in path.name else "utf-8-sig")
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=DELIMITERS.get(path.name, ","))
    header, *rows = [fields for fields in lines if "".join(fields).strip()][TITLE_LINES.get(path.name, 0) :]
    return header, rows


def column_names(header):
    names, seen = [], []
    for position, field in enumerate(header, 1):
        name = field.strip() or f"column_{position}"
        seen.append(name.lower())
        names.append(name if seen.count(name.lower()) == 1 else f"{name}_{seen.count(name.lower())}")
    return names


def parse_times(texts):
    for pattern in TIME_FORMATS:
        with suppress(ValueError):
            return {text: datetime.strptime(text, pattern).replace(tzinfo=UTC) for text in texts}
    raise AssertionError(f"no one format fits {sorted(texts)[:10]}")


def values_as(kind, fields, marks):
    """What the fields of a column mean, if the column is of this type."""
    texts = {field.strip() for field in fields if field.strip().upper() not in NULL_WORDS}
    match kind:
        case "string":
            assert not texts or not all(map(PLAIN_NUMBER.fullmatch, texts)), "numbers were left as text"
            return [field or None for field in fields]
        case "boolean":
            meanings = {text: {"true": True, "false": False}[text.lower()] for text in texts}
        case "date":
            meanings = {text: time.date() for text, time in parse_times(texts).items()}
        case "timestamp":
            meanings = parse_times(texts)
        case _:
            meanings = {text: Decimal(text.translate(marks)) for text in texts}
    return [meanings.get(field.strip()) for field in fields]


def comparable(value):
    """A double counts as its shortest digits. Python's csv module cannot tell "" from an empty field."""
    return Decimal(repr(value)) if isinstance(value, float) else None if value == "" else value


@each_shared("path", FILES)
def test_file(path, tmp_path):
    mirror = Mirror(path, tmp_path / "table")
    if not path.read_bytes().strip():
        assert mirror.sync()["table_rows"] == 0
        return
    if path.name in HELD_FILES:
        (held,) = mirror.sync(status=HELD)["held_files"]
        line, words = HELD_FILES[path.name]
        assert held["line"] == line
        assert words in held["message"]
        return

    if path.name in NOT_UTF8:
        assert "--encoding" in mirror.run(status=HELD).stderr
        mirror.run("--encoding", "latin1")
    else:
        mirror.run()
    header, rows = read_independently(path)
    schema = mirror.schema()
    assert list(schema) == column_names(header)
    assert all(len(row) == len(header) for row in rows)
    marks = str.maketrans({".": "", ",": "."} if path.name in DECIMAL_COMMAS else {",": ""})
    columns = [values_as(kind, [row[index] for row in rows], marks) for index, kind in enumerate(schema.values())]
    assert bag(map(comparable, row) for row in mirror.rows().elements()) == bag(zip(*columns, strict=True))
