"""The benchmark's inputs: seeded, written once and then reused."""

import gzip
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

MB = 1_000_000
FIRST_SECOND = 1_704_067_200  # The start of 2024.
LETTERS = "eeeeeeeetttttaaaaaoooooiiiiinnnnssssrrrrhhhdddllluuccmmffyywwggppbvkxjqz"
ACCENTS = "éèàüöñçß"
COUNTRIES = ["United States", "Germany", "United Kingdom", "France", "Canada", "Japan", "Brazil", "India", "Spain"]
STATUSES = ["delivered", "shipped", "pending", "cancelled", "returned"]
CHANNELS = ["web", "mobile", "store", "phone"]

# Makes `count` rows, numbered from `first`.
MakeRows = Callable[[Generator, int, int], pl.DataFrame]


@cache
def vocabulary(letters: str) -> pl.Series:
    """30,000 made-up words, the shorter ones mostly first, as the common words of a language are."""
    random = np.random.default_rng(0)
    lengths = 2 + random.poisson(np.log(np.arange(2, 30_002)) / 2)
    alphabet = np.array(list(letters))
    return pl.Series(["".join(random.choice(alphabet, length)) for length in lengths])


def zipf(random: Generator, choices: int, count: int) -> NDArray[np.int64]:
    """Indexes below `choices`, each about as likely as one over its rank."""
    return np.asarray((choices + 1) ** random.random(count), dtype=np.int64) - 1


def pick(random: Generator, choices: list[str] | pl.Series, count: int) -> pl.Series:
    return pl.Series(choices).gather(zipf(random, len(choices), count))


def free_text(random: Generator, count: int, word_counts: range, letters: str, gaps: list[str]) -> pl.Series:
    row_of_word = np.repeat(np.arange(count), random.integers(word_counts.start, word_counts.stop, count))
    words = pick(random, vocabulary(letters), len(row_of_word))
    words += pl.Series(gaps).gather(random.integers(0, len(gaps), len(words)))
    rows = pl.DataFrame({"row": row_of_word, "word": words}).group_by("row", maintain_order=True).agg("word")
    return rows["word"].list.join("").str.strip_chars_end(" ,\n")


def with_nulls(random: Generator, values: pl.Series, share: float) -> pl.Series:
    return values.set(pl.Series(random.random(len(values)) < share), None)


def times(random: Generator, first: int, count: int) -> pl.Series:
    """One every 20 seconds or so, roughly in order."""
    seconds = FIRST_SECOND + np.arange(first, first + count) * 20 + random.integers(0, 3600, count)
    return pl.Series(seconds * 1_000_000).cast(pl.Datetime("us"))


def orders(random: Generator, first: int, count: int) -> pl.DataFrame:
    quantity = random.geometric(0.3, count)
    price = random.lognormal(3.5, 1.0, count).round(2)
    discount = random.integers(1, 9, count) * 0.05
    ordered = times(random, first, count)
    return pl.DataFrame(
        {
            "order_id": np.arange(first, first + count) + 10_000_000,
            "customer_id": random.integers(1, 2_000_000, count),
            "sku": "SKU-" + pl.Series(zipf(random, 50_000, count) * 7919 % 900_000 + 100_000).cast(pl.String),
            "country": pick(random, COUNTRIES, count),
            "status": pick(random, STATUSES, count),
            "channel": pick(random, CHANNELS, count),
            "quantity": quantity,
            "unit_price": price,
            "discount": with_nulls(random, pl.Series(discount), 0.6),
            "total": quantity * price,
            "ordered_at": ordered,
            "due_date": (ordered.dt.date().cast(pl.Int32) + pl.Series(random.integers(1, 30, count))).cast(pl.Date),
            "is_gift": random.random(count) < 0.1,
            "note": with_nulls(random, free_text(random, count, range(2, 13), LETTERS, [" "]), 0.1),
        }
    )


def reviews(random: Generator, first: int, count: int) -> pl.DataFrame:
    letters = LETTERS * 3 + ACCENTS
    gaps = [" "] * 40 + [", "] * 5 + [". "] * 2 + [".\n"] * 2 + ['" ']
    return pl.DataFrame(
        {
            "review_id": np.arange(first, first + count) + 1,
            "author": free_text(random, count, range(2, 3), letters, [", "]).str.to_titlecase(),
            "rating": 5 - zipf(random, 5, count),
            "posted_at": times(random, first, count),
            "title": with_nulls(random, free_text(random, count, range(2, 7), letters, [" "]), 0.2),
            "body": free_text(random, count, range(5, 70), letters, gaps),
        }
    )


def as_csv(rows: pl.DataFrame, *, header: bool = True) -> bytes:
    return rows.write_csv(include_header=header, float_precision=2, datetime_format="%Y-%m-%d %H:%M:%S").encode()


def write_until(path: Path, size: int, make_rows: MakeRows, random: Generator, first: int = 0) -> int:
    """Writes rows until the file has `size` bytes on disk, and returns the number of the next row."""
    step = 20_000
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(as_csv(make_rows(random, first, 1).clear()))
        while path.stat().st_size < size:
            file.write(as_csv(make_rows(random, first, step), header=False))
            first += step
    return first


def write_mixed(folder: Path, random: Generator) -> None:
    write_until(folder / "orders.csv", 400 * MB, orders, random)


def write_quoted(folder: Path, random: Generator) -> None:
    write_until(folder / "reviews.csv", 250 * MB, reviews, random)


def write_small(folder: Path, random: Generator) -> None:
    for index, rows in enumerate(orders(random, 0, 2000 * 250).iter_slices(250)):
        (folder / f"orders_{index:04}.csv").write_bytes(as_csv(rows))


def write_gzip(folder: Path, random: Generator) -> None:
    first = 0
    for index in range(8):
        first = write_until(folder / f"orders_{index}.csv.gz", 100 * MB // 8, orders, random, first)


def write_tiny(folder: Path, random: Generator) -> None:
    header, *lines = as_csv(orders(random, 0, 100_000)).splitlines(keepends=True)
    for index, line in enumerate(lines):
        path = folder / f"batch_{index // 1000:02}" / f"order_{index:05}.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(header + line)


def write_huge(folder: Path, random: Generator) -> None:
    write_until(folder / "orders.csv", 4000 * MB, orders, random)


WRITERS = {
    "mixed": write_mixed,
    "quoted": write_quoted,
    "small": write_small,
    "gzip": write_gzip,
    "tiny": write_tiny,
    "huge": write_huge,
}


def prepare(cache_folder: Path, name: str) -> Path:
    """The folder of the input `name`, which is written first if it is not there."""
    folder = cache_folder / name
    if not folder.exists():
        partial = cache_folder / f"{name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        WRITERS[name](partial, np.random.default_rng(1))
        partial.rename(folder)
    return folder
