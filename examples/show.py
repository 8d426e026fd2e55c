"""show.py TABLE: prints a Delta table as Polars reads it."""

import os
import sys

import polars as pl

with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=170, fmt_str_lengths=40):
    print(pl.read_delta(sys.argv[1]).sort(pl.first()), flush=True)
os._exit(0)  # deltalake's threads can abort an orderly exit.
