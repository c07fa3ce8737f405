"""Checks that pyarrow and DuckDB read a job's output as one table: one_table.py FORMAT FOLDER ROWS.jsonl."""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.csv
import pyarrow.dataset

form, folder, rows = sys.argv[1:]


def normal(table: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Orders rows by their id, and leaves out nulls."""
    return [
        {name: value for name, value in row.items() if value is not None}
        for row in sorted(table, key=lambda row: row["id"])
    ]


want = normal([json.loads(line) for line in Path(rows).read_text(encoding="utf-8").splitlines()])
# RFC 4180 lets a field hold line breaks, and Muster writes null as an empty field. pyarrow must be told both.
csv = pyarrow.dataset.CsvFileFormat(
    parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
    convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False),
)
arrow = (
    pyarrow.dataset.dataset(folder, format={"csv": csv, "jsonl": "json"}.get(form, form), partitioning="hive")
    .to_table()
    .to_pylist()
)
cursor = duckdb.execute(f"SELECT * FROM read_{form.replace('jsonl', 'json')}(?)", [f"{folder}/**/part-*"])
duck = [{column[0]: value for column, value in zip(cursor.description, row, strict=True)} for row in cursor.fetchall()]
for reader, table in {"pyarrow": arrow, "DuckDB": duck}.items():
    for got, expected in zip(normal(table), want, strict=True):
        if got != expected:
            sys.exit(f"{reader} reads {got}, want {expected}")
