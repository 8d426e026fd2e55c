"""Other programs read what silt wrote, and the statistics hide no row from them."""

import json
import math
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder

from harness import Mirror, bag, numbered
from samples import (
    AWKWARD_NAMES,
    EVERY_TYPE,
    load_awkward_names,
    load_every_type,
    load_many_rows,
    load_past_a_checkpoint,
)


def read_with_deltalake(mirror, name=None, value=None):
    return DeltaTable(mirror.table).to_pyarrow_table(filters=name and pc.field(name) == value)


def read_with_datafusion(mirror, name=None, value=None):
    literal = value if isinstance(value, bool) else f"'{value}'"  # Text is read as the column's type.
    if isinstance(value, datetime):  # But in nanoseconds, which span too few years.
        literal = f"""arrow_cast({literal}, 'Timestamp(Microsecond, Some("UTC"))')"""
    where = f'WHERE "{name}" = {literal}' if name else ""
    query = QueryBuilder().register("t", DeltaTable(mirror.table)).execute(f"SELECT * FROM t {where}")
    return pa.table(query.read_all())


def read_with_pyarrow(mirror, name=None, value=None):
    return pq.read_table(mirror.data_files(), filters=name and pc.field(name) == value)


def read_with_polars(mirror, name=None, value=None):
    rows = pl.scan_delta(str(mirror.table))
    return (rows.filter(pl.col(name) == value) if name else rows).collect().to_arrow()


def read_with_duckdb(mirror, name=None, value=None):
    """From the data files, since DuckDB would have to download its Delta extension."""
    where, values = (f'WHERE "{name}" = ?', [value]) if name else ("", [])
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'UTC'")
        return database.sql(f"FROM read_parquet(?) {where}", params=[mirror.data_files(), *values]).to_arrow_table()


each_reader = pytest.mark.parametrize(
    "read", [read_with_deltalake, read_with_datafusion, read_with_pyarrow, read_with_polars, read_with_duckdb]
)


def rows_of(data):
    return bag(zip(*(column.to_pylist() for column in data.drop_columns("__filepath__").columns), strict=True))


def logged_statistics(mirror):
    actions = map(json.loads, (mirror.table / f"_delta_log/{0:020}.json").read_bytes().splitlines())
    (add,) = (action["add"] for action in actions if "add" in action)
    return json.loads(add["stats"], parse_float=Decimal)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    mirror = Mirror(folder / "source", folder / "table")
    return mirror, load_many_rows(mirror)


def test_the_table_asks_nothing_special_of_readers(mirror):
    load_every_type(mirror)
    protocol = DeltaTable(mirror.table).protocol()
    assert (protocol.min_reader_version, protocol.min_writer_version) == (1, 2)
    assert mirror.schema() == {"key": "long"} | {name: kind for name, (kind, _) in EVERY_TYPE.items()}


@each_reader
def test_every_type(mirror, read):
    rows = load_every_type(mirror)
    assert rows_of(read(mirror)) == bag(rows)


@each_reader
def test_a_filter_finds_each_value(mirror, read):
    rows = load_every_type(mirror)
    for index, (name, (_, values)) in enumerate(EVERY_TYPE.items(), 1):
        for value in set(values) - {None}:
            assert rows_of(read(mirror, name, value)) == bag(row for row in rows if row[index] == value), (name, value)


@pytest.mark.parametrize("read", [read_with_polars, read_with_duckdb, read_with_datafusion])
def test_a_filter_finds_nan(mirror, read):
    mirror.write("a.csv", "key,x\n1,1.5\n2,NaN\n3,2.5\n")
    mirror.run()
    assert read(mirror, "x", math.nan)["key"].to_pylist() == [2]


@each_reader
def test_awkward_names(mirror, read):
    rows = load_awkward_names(mirror)
    assert read(mirror).column_names == [*AWKWARD_NAMES, "__filepath__"]
    for index, name in enumerate(AWKWARD_NAMES):
        assert rows_of(read(mirror, name, rows[1][index])) == bag([rows[1]]), name


@each_reader
def test_many_rows(many, read):
    mirror, rows = many
    assert rows_of(read(mirror)) == bag(rows)
    for row in (rows[0], rows[77_777], rows[-1]):
        assert rows_of(read(mirror, "key", row[0])) == rows_of(read(mirror, "moment", row[3])) == bag([row])


@each_reader
def test_from_a_checkpoint(mirror, read):
    rows = load_past_a_checkpoint(mirror)
    assert rows_of(read(mirror)) == rows


def test_silt_goes_on_from_a_checkpoint(mirror):
    rows = load_past_a_checkpoint(mirror)
    mirror.write_rows("new.csv", numbered(9000, 2))
    report = mirror.sync()
    assert (report["added"]["files"], report["reload_reason"]) == (1, None)
    assert mirror.rows() == rows + bag(numbered(9000, 2))


def test_the_log_has_exact_statistics(mirror):
    rows = load_every_type(mirror)
    statistics = logged_statistics(mirror)
    low, high = statistics["minValues"], statistics["maxValues"]
    assert statistics["numRecords"] == len(rows)
    for name, (_, values) in EVERY_TYPE.items():
        assert statistics["nullCount"][name] == values.count(None) + 1
    for name, parse in {"whole": int, "wide": Decimal, "fine": Decimal, "fraction": float}.items():
        assert (parse(low[name]), parse(high[name])) == (min(EVERY_TYPE[name][1]), max(EVERY_TYPE[name][1]))
    assert (date.fromisoformat(low["day"]), date.fromisoformat(high["day"])) == (date.min, date.max)
    # The log keeps only milliseconds of a time, and the start of a long text.
    moments, texts = EVERY_TYPE["moment"][1], EVERY_TYPE["text"][1]
    assert timedelta() <= min(moments) - datetime.fromisoformat(low["moment"]) < timedelta(milliseconds=1)
    assert abs(max(moments) - datetime.fromisoformat(high["moment"])) < timedelta(milliseconds=1)
    assert min(texts).startswith(low["text"])
    assert high["text"] >= max(texts)


def test_row_groups_have_exact_statistics(many):
    mirror, rows = many
    key_ranges = []
    for file in map(pq.ParquetFile, mirror.data_files()):
        for group in range(file.num_row_groups):
            for index, values in enumerate(file.read_row_group(group).columns):
                statistics = file.metadata.row_group(group).column(index).statistics
                assert {"min": statistics.min, "max": statistics.max} == pc.min_max(values).as_py()
                assert statistics.null_count == values.null_count
            keys = file.metadata.row_group(group).column(0).statistics
            key_ranges.append(range(keys.min, keys.max + 1))
    assert len(key_ranges) > 1
    assert sum(map(len, key_ranges)) == len(rows), "row groups of a sorted source overlap, so none can be skipped"


def test_repeated_text_has_a_dictionary(many):
    mirror, _ = many
    colour = pq.read_metadata(mirror.data_files()[0]).row_group(0).column(1)
    assert (colour.path_in_schema, colour.has_dictionary_page) == ("colour", True)
