"""The samples, saved again as other people would, give the same table or a message that names the cause."""

import csv
import datetime as dt
import gzip
import io
import json
import lzma
import random
import re
import shutil
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq
import pytest

from harness import HELD, ROOT, Mirror, bag, silt

EXAMPLES = ROOT / "examples"
NAMES = ["Order", "Date", "Customer", "Postcode", "Total", "Paid"]
ORDERS = {
    "berlin.csv": [
        (2001, dt.date(2026, 1, 5), "Bäckerei Süd", "10961", Decimal("312.40"), True),
        (2002, dt.date(2026, 1, 19), "Grün & Söhne", "12043", Decimal("2080.00"), True),
    ],
    "boston.csv": [
        (1001, dt.date(2026, 1, 9), "Harbor Supply, Inc.", "02134", Decimal("1249.50"), True),
        (1002, dt.date(2026, 1, 14), 'The "Corner" Deli', "02116", Decimal("86.00"), False),
        (1003, dt.date(2026, 1, 27), "Elm Street Books", "02139", None, False),
    ],
}
CHOICES = {
    "separator": [",", ";", "\t", "|"],
    "encoding": ["utf-8", "utf-8-sig", "utf-16"],
    "line_end": ["\n", "\r\n", "\r"],
    "date": ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%-m/%-d/%Y", "%d %b %Y"],
    "marks": [".", ",", ".,", ",.", ", "],  # Of decimals, then of thousands.
    "case": [str, str.upper, str.lower],
    "quoting": [csv.QUOTE_MINIMAL, csv.QUOTE_ALL],
    "gap": [None, [], [""] * len(NAMES)],
    "titles": [[], [["Orders"]], [["Orders export"], ["Printed 2 February 2026"], []]],
}
PLAIN = {name: choices[0] for name, choices in CHOICES.items()}


def table_of(source, *args):
    """Types and rows, whatever the case of the names, and without the files' paths."""
    report = json.loads(silt("peek", source, "--json", "--rows", 100, *args).stdout)
    kept = [(i, column) for i, column in enumerate(report["columns"]) if column["name"] != "__filepath__"]
    return {column["name"].lower(): (column["type"], [row[i] for row in report["rows"]]) for i, column in kept}


def spell(value, style):
    if isinstance(value, dt.date):
        return value.strftime(style["date"])
    if isinstance(value, Decimal):
        return f"{value:,}".translate({ord("."): style["marks"][0], ord(","): style["marks"][1:]})
    if isinstance(value, bool):
        return style["case"](str(value))
    return style["case"]("N/a") if value is None else value


def save_orders(folder, name, style, rows=None):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style["separator"], lineterminator=style["line_end"], quoting=style["quoting"])
    writer.writerows([*style["titles"], map(style["case"], NAMES)])
    for row in rows or ORDERS[name]:
        writer.writerow(spell(value, style) for value in row)
        if style["gap"] is not None:
            text.write(style["separator"].join(style["gap"]) + style["line_end"])
    (folder / name).write_bytes(text.getvalue().encode(style["encoding"]))


@pytest.fixture
def orders(tmp_path):
    return shutil.copytree(EXAMPLES / "orders", tmp_path / "orders")


@pytest.fixture
def deliveries(tmp_path):
    return shutil.copytree(EXAMPLES / "deliveries", tmp_path / "deliveries")


@pytest.mark.parametrize(
    ("name", "choice"), [(name, choice) for name, choices in CHOICES.items() for choice in choices]
)
def test_orders_with_one_thing_changed(orders, name, choice):
    for file in ORDERS:
        save_orders(orders, file, PLAIN | {name: choice})
    assert table_of(orders) == table_of(EXAMPLES / "orders")


@pytest.mark.parametrize("seed", range(40))
def test_orders_with_everything_changed(orders, seed):
    pick = random.Random(seed).choice
    styles = {file: {name: pick(choices) for name, choices in CHOICES.items()} for file in ORDERS}
    for file, style in styles.items():
        save_orders(orders, file, style)
    assert table_of(orders) == table_of(EXAMPLES / "orders"), styles


def test_another_encoding_is_named(orders):
    save_orders(orders, "berlin.csv", PLAIN | {"encoding": "windows-1252"})
    said = silt("peek", orders, status=HELD).stderr
    assert "berlin.csv:2" in said
    assert "--encoding" in said
    assert table_of(orders, "--encoding", "windows-1252") == table_of(EXAMPLES / "orders")


def test_dates_that_could_be_read_either_way_are_named(orders):
    save_orders(orders, "berlin.csv", PLAIN | {"date": "%d/%m/%Y"}, ORDERS["berlin.csv"][:1])
    assert "--date-order" in silt("peek", orders).stderr
    assert table_of(orders)["date"][1][0] == "05/01/2026"
    assert table_of(orders / "berlin.csv", "--date-order", "dmy")["date"] == ("date", ["2026-01-05"])


def test_the_deliveries_load(tmp_path):
    mirror = Mirror(EXAMPLES / "deliveries", tmp_path / "table")
    mirror.run()
    assert mirror.rows("id", "day", "to_postcode", "kilos", "__sheetname__") == bag(
        [
            (501, dt.date(2026, 1, 12), "02134", 18.5, None),
            (502, dt.date(2026, 1, 21), "12043", None, None),
            (601, dt.date(2026, 1, 15), "02139", 4.25, "North (Q1)"),
            (602, dt.date(2026, 2, 3), "02116", 12.0, "North (Q1)"),
            (603, dt.date(2026, 2, 17), "10961", 230.75, "South (Q1)"),
            (701, dt.date(2026, 1, 16), "LS1 4AP", 96.0, None),
            (702, dt.date(2026, 2, 2), "LS6 2UE", 1.2, None),
        ]
    )
    parcels = [{"code": "A-17", "fragile": True}, {"code": "A-18", "fragile": False}]
    assert table_of(mirror.source)["parcels"][1] == [parcels, [], *[None] * 5]


def lines(records, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


JSON_FORMS = {
    "courier.jsonl": lambda records: lines(records).encode(),
    "courier.ndjson": lambda records: lines(records, "\r\n\r\n").encode("utf-8-sig"),
    "courier.JSON": lambda records: json.dumps(records, indent="\t", sort_keys=True).encode("utf-16"),
    "courier.json.gz": lambda records: gzip.compress(json.dumps(records, separators=",:").encode()),
    "courier.jsonl.xz": lambda records: lzma.compress(lines(records, "").encode()),
    "courier.json": lambda records: lines({k.upper(): v for k, v in record.items()} for record in records).encode(),
}


@pytest.mark.parametrize("name", JSON_FORMS)
def test_the_json_saved_again(deliveries, name):
    records = json.loads((deliveries / "courier.json").read_bytes())
    (deliveries / "courier.json").unlink()
    (deliveries / name).write_bytes(JSON_FORMS[name](records))
    assert table_of(deliveries) == table_of(EXAMPLES / "deliveries")


def test_a_wrapper_around_the_json_is_named(deliveries):
    path = deliveries / "courier.json"
    path.write_bytes(b'{"count": 2, "data": %s}' % path.read_bytes())
    assert "--records" in silt("peek", path).stderr
    assert table_of(path, "--records", "data") == table_of(EXAMPLES / "deliveries/courier.json")


def respell_dates(sheet):
    for (cell,) in sheet[f"C4:C{sheet.max_row}"]:
        cell.number_format = "d mmmm yyyy"


def write_as_text(sheet, column, spelling):
    for cell in sheet[column][3:]:
        cell.value = format(cell.value, spelling)


def shout_names(sheet):
    for cell in sheet[3]:
        cell.value = cell.value and f" {cell.value.upper()} "


SHEET_EDITS = {
    "no title": lambda sheet: sheet.delete_rows(1, 2),
    "more titles": lambda sheet: (sheet.insert_rows(1, 2), sheet.cell(1, 1, "Printed 2 February 2026")),
    "moved": lambda sheet: sheet.move_range("A1:F9", rows=20, cols=7),
    "blank rows": lambda sheet: sheet.insert_rows(5, 3),
    "1904": lambda sheet: setattr(sheet.parent, "epoch", dt.datetime(1904, 1, 1)),
    "date format": respell_dates,
    "text postcodes": lambda sheet: write_as_text(sheet, "E", "05"),
    "names": shout_names,
}


def edit_sheets(path, edit):
    book = openpyxl.load_workbook(path)
    for sheet in book:
        edit(sheet)
    book.save(path)


@pytest.mark.parametrize("edit", SHEET_EDITS)
def test_the_workbook_saved_again(deliveries, edit):
    edit_sheets(deliveries / "depots.xlsx", SHEET_EDITS[edit])
    assert table_of(deliveries) == table_of(EXAMPLES / "deliveries")


def test_dates_in_text_cells_are_named(deliveries):
    edit_sheets(deliveries / "depots.xlsx", lambda sheet: write_as_text(sheet, "C", "%Y-%m-%d"))
    assert re.search(r'depots.xlsx.*column "day" is text', silt("peek", deliveries).stderr)
    assert table_of(deliveries, "--type", "day=date") == table_of(EXAMPLES / "deliveries")


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "none", "use_dictionary": False},
        {"compression": "brotli", "data_page_version": "2.0"},
        {"compression": "gzip", "row_group_size": 1, "version": "1.0"},
    ],
    ids=repr,
)
def test_the_parquet_saved_again(deliveries, options):
    table = pq.read_table(deliveries / "freight.parquet")
    table = table.select(table.column_names[::-1]).rename_columns([name.upper() for name in table.column_names[::-1]])
    pq.write_table(table, deliveries / "freight.parquet", **options)
    assert table_of(deliveries) == table_of(EXAMPLES / "deliveries")
