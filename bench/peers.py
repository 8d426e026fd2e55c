"""Each peer's fastest way from CSV files to a Delta table.

`python -m bench.peers PEER LAYOUT SOURCE TABLE` runs one, and prints its seconds without start-up and imports.
"""

import importlib
import json
import os
import sys
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Layout:
    """What the peers are told about an input, and silt has to find out."""

    types: dict[str, str]  # Delta's names for them.
    repetitive: list[str]  # The columns on which a dictionary pays.
    has_quoted_line_breaks: bool


LAYOUTS = {
    "orders": Layout(
        {
            "order_id": "long",
            "customer_id": "long",
            "sku": "string",
            "country": "string",
            "status": "string",
            "channel": "string",
            "quantity": "long",
            "unit_price": "double",
            "discount": "double",
            "total": "double",
            "ordered_at": "timestamp",
            "due_date": "date",
            "is_gift": "boolean",
            "note": "string",
        },
        repetitive=["country", "status", "channel", "quantity", "discount", "due_date"],
        has_quoted_line_breaks=False,
    ),
    "reviews": Layout(
        {
            "review_id": "long",
            "author": "string",
            "rating": "long",
            "posted_at": "timestamp",
            "title": "string",
            "body": "string",
        },
        repetitive=["rating"],
        has_quoted_line_breaks=True,
    ),
}


def commit(table: Path, layout: Layout) -> None:
    """Makes a folder of Parquet files a Delta table. By hand, since that costs a peer less than any library does."""
    fields = [{"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in layout.types.items()]
    metadata = {
        "id": str(uuid.uuid4()),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": {},
    }
    actions: list[dict[str, Any]] = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}]
    actions.append({"metaData": metadata})
    for file in table.glob("*.parquet"):
        add = {"path": file.name, "size": file.stat().st_size, "modificationTime": 0}
        actions.append({"add": add | {"partitionValues": {}, "dataChange": True}})
    (table / "_delta_log").mkdir()
    (table / "_delta_log" / f"{0:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))


def load_with_duckdb(files: list[str], layout: Layout, table: Path) -> None:
    import duckdb

    # Reading a TIMESTAMPTZ would go through ICU.
    values = ", ".join(
        f"make_timestamptz(epoch_us({name})) AS {name}" if kind == "timestamp" else name
        for name, kind in layout.types.items()
    )
    duckdb.connect(config={"preserve_insertion_order": False}).execute(
        f"""COPY (SELECT {values} FROM read_csv($files, columns = {layout.types}, auto_detect = false, header = true,
                                                quote = '"', escape = '"'))
            TO $table (FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT, PARQUET_VERSION v2,
                       ROW_GROUP_SIZE 30000, WRITE_BLOOM_FILTER false)""",
        {"files": files, "table": str(table)},
    )
    commit(table, layout)


def load_with_polars(files: list[str], layout: Layout, table: Path) -> None:
    import polars as pl

    types: dict[str, pl.DataType] = {
        "long": pl.Int64(),
        "double": pl.Float64(),
        "string": pl.String(),
        "boolean": pl.Boolean(),
        "date": pl.Date(),
        "timestamp": pl.Datetime("us"),
    }
    rows = pl.scan_csv(files, schema={name: types[kind] for name, kind in layout.types.items()})
    rows = rows.with_columns(pl.col(pl.Datetime).dt.replace_time_zone("UTC"))
    rows.sink_parquet(table / "0.parquet", compression="snappy", statistics=False, maintain_order=False)
    commit(table, layout)


def arrow_schema(layout: Layout, zone: str | None) -> Any:
    import pyarrow as pa

    types = {"long": pa.int64(), "date": pa.date32(), "timestamp": pa.timestamp("us", zone)}
    return pa.schema({name: types.get(kind, kind) for name, kind in layout.types.items()})


def arrow_csv_options(layout: Layout) -> dict[str, Any]:
    from pyarrow import csv

    types = arrow_schema(layout, None)
    return {
        "parse_options": csv.ParseOptions(newlines_in_values=layout.has_quoted_line_breaks),
        "convert_options": csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    }


def arrow_parquet_options(layout: Layout) -> dict[str, Any]:
    return {"compression": "snappy", "use_dictionary": layout.repetitive, "write_statistics": False}


def read_with_pyarrow(files: list[str], layout: Layout) -> Any:
    import pyarrow as pa
    from pyarrow import csv

    options = arrow_csv_options(layout) | {"read_options": csv.ReadOptions(use_threads=len(files) == 1)}
    with ThreadPoolExecutor(CORES) as pool:
        rows = pa.concat_tables(pool.map(lambda file: csv.read_csv(file, **options), files))
    return rows.cast(arrow_schema(layout, "UTC"))


def load_with_pyarrow(files: list[str], layout: Layout, table: Path) -> None:
    from pyarrow import parquet

    rows = read_with_pyarrow(files, layout)
    share = len(rows) // CORES + 1

    def write(index: int) -> None:
        part = rows.slice(index * share, share)
        parquet.write_table(part, table / f"{index}.parquet", **arrow_parquet_options(layout))

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(write, range(CORES)))
    commit(table, layout)


def stream_with_pyarrow(files: list[str], layout: Layout, table: Path) -> None:
    from pyarrow import dataset

    source = dataset.dataset(files, arrow_schema(layout, None), dataset.CsvFileFormat(**arrow_csv_options(layout)))
    columns = {field.name: dataset.field(field.name).cast(field.type) for field in arrow_schema(layout, "UTC")}
    parquet = dataset.ParquetFileFormat()
    options = parquet.make_write_options(**arrow_parquet_options(layout))
    dataset.write_dataset(
        source.scanner(columns), table, format=parquet, file_options=options, min_rows_per_group=30_000
    )
    commit(table, layout)


def load_with_deltalake(files: list[str], layout: Layout, table: Path) -> None:
    from deltalake import ColumnProperties, WriterProperties, write_deltalake

    properties = WriterProperties(
        compression="SNAPPY",
        default_column_properties=ColumnProperties(dictionary_enabled=False),
        column_properties={name: ColumnProperties(dictionary_enabled=True) for name in layout.repetitive},
    )
    write_deltalake(table, read_with_pyarrow(files, layout), writer_properties=properties)


# Each imports its own modules, so that its peak memory holds no other peer's. They are listed to be loaded untimed.
PEERS: dict[str, tuple[Callable[[list[str], Layout, Path], None], list[str]]] = {
    "duckdb": (load_with_duckdb, ["duckdb"]),
    "polars": (load_with_polars, ["polars"]),
    "pyarrow": (load_with_pyarrow, ["pyarrow.dataset", "pyarrow.parquet"]),
    "pyarrow-stream": (stream_with_pyarrow, ["pyarrow.dataset"]),
    "deltalake": (load_with_deltalake, ["pyarrow.dataset", "deltalake"]),
}


def main(peer: str, layout: str, source: str, table: str) -> None:
    load, modules = PEERS[peer]
    for module in modules:
        importlib.import_module(module)
    start = time.perf_counter()
    files = sorted(Path(source).iterdir())
    Path(table).mkdir()
    load([str(file) for file in files], LAYOUTS[layout], Path(table))
    print(time.perf_counter() - start, flush=True)
    os._exit(0)  # deltalake's threads can abort an orderly exit.


if __name__ == "__main__":
    main(*sys.argv[1:])
