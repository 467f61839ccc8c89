"""Print results as Markdown tables."""

import polars as pl


def print_tables(tables, digits=3):
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=200,
        fmt_str_lengths=120,
        float_precision=digits,
    ):
        for title, table in tables.items():
            print(f"\n{title}\n\n{table}", flush=True)
