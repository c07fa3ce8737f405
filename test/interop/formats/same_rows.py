"""Usage: same_rows.py PARQUET OUTPUT... Checks that each job's output has, as JSON, the rows that pyarrow reads."""

import datetime
import decimal
import json
import math
import pathlib
import re
import sys

import pyarrow as pa
import pyarrow.parquet as pq


def parse(text: str) -> object:
    return json.loads(text, parse_float=decimal.Decimal, object_pairs_hook=list)


def moment(value: pa.Scalar) -> str:
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[value.type.unit]
    seconds, part = divmod(value.value, per_second)
    at = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
    return at.isoformat() + f".{part * 10**9 // per_second:09}".rstrip("0").rstrip(".")


def expected(value: pa.Scalar) -> object:
    """Returns what the manual promises for a value. An object is a list of pairs."""
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_map(kind):
        keys = [expected(pair[0]) for pair in value.values]
        names = [key if isinstance(key, str) else json.dumps(key) for key in keys]
        return [(name, expected(value.values[i][1])) for i, name in enumerate(names)]
    if pa.types.is_list(kind):
        return [expected(item) for item in value.values]
    if pa.types.is_struct(kind):
        return [(name, expected(field)) for name, field in value.items()]
    if pa.types.is_timestamp(kind):
        year = value.value // {"ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit] // 31_556_952 + 1970
        return moment(value) + ("Z" if kind.tz else "") if year < 10_000 else FarTime()
    if pa.types.is_time(kind):
        return moment(value).partition("T")[2]
    plain = value.as_py()
    if isinstance(kind, pa.JsonType):
        return parse(plain)
    if isinstance(plain, float):
        return decimal.Decimal(repr(plain)) if math.isfinite(plain) else json.dumps(plain)
    if isinstance(plain, bytes):
        return plain.decode(errors="surrogateescape")
    return plain if isinstance(plain, (int, decimal.Decimal)) else str(plain)


class FarTime:
    """Stands for a time that is too late for Python."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and other.index("-") > 4


def check(file: str, output: str) -> None:
    # pyarrow cannot read the overflowing differences in DuckDB's second version, so the first stands in for it.
    table = pq.read_table(re.sub(r"duckdb-V2-\w+", "duckdb-V1-snappy", file))
    parts = sorted(pathlib.Path(output).glob("part-*"))
    lines = [line for part in parts for line in part.read_text("utf-8").split("\n")[:-1]]
    if len(parts) > 1:
        lines.sort(key=lambda line: int(json.loads(line)["n"]))
    assert len(lines) == table.num_rows, f"{file}: {len(lines)} rows, want {table.num_rows}"
    for number, line in enumerate(lines):
        want = [(name, expected(table.column(i)[number])) for i, name in enumerate(table.column_names)]
        assert parse(line) == want, f"{file}, row {number}:\n{parse(line)}, want\n{want}"


for i in range(1, len(sys.argv), 2):
    check(sys.argv[i], sys.argv[i + 1])
