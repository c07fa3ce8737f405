"""Does with DuckDB and Polars what the rows of tables.go do with Muster.

convert FILE FORMAT OUTPUT   writes a table in another format
time FILE FORMAT|groupby     prints the median seconds of each peer, without its import and first run
totals FILE                  prints each user's rows and bytes
digest FILE...               prints figures that depend on every value, and not on the order or the format
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import duckdb
import polars

COPY_OPTIONS = {"csv": "format csv", "jsonl": "format json", "parquet": "format parquet"}
PLAIN = "format csv, header false, delimiter '\t'"


def format_of(path: str) -> str:
    with open(path, "rb") as file:
        return {b"P": "parquet", b"{": "jsonl"}.get(file.read(1), "csv")


def table(paths: list[str]) -> str:
    """Returns DuckDB's expression for the rows of these files."""
    return f"read_{format_of(paths[0]).removesuffix('l')}({paths})"


def with_duckdb(path: str, work: str, output: str) -> None:
    query, options = f"select * from {table([path])}", COPY_OPTIONS.get(work, PLAIN)
    if work == "groupby":
        query = f"select user, count(*), sum(bytes) from {table([path])} group by user order by user"
    with duckdb.connect() as db:
        db.execute(f"copy ({query}) to '{output}' ({options}, use_tmp_file false)")


def with_polars(path: str, work: str, output: str) -> None:
    names = {"csv": "csv", "jsonl": "ndjson", "parquet": "parquet"}
    rows = getattr(polars, "scan_" + names[format_of(path)])(path)
    if work == "groupby":
        totals = rows.group_by("user").agg(polars.len(), polars.col("bytes").sum()).sort("user")
        totals.sink_csv(output, include_header=False, separator="\t")
    elif work == "parquet":
        rows.sink_parquet(output, compression="snappy")  # The others' default, and faster than its own.
    else:
        getattr(rows, "sink_" + names[work])(output)


def median_seconds(peer: Callable[[str, str, str], None], path: str, work: str) -> float:
    seconds = []
    for _ in range(4):
        with tempfile.TemporaryDirectory() as scratch:
            start = time.perf_counter()
            peer(path, work, scratch + "/out")
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def main(command: str, *args: str) -> None:
    if command == "convert":
        with_duckdb(*args)
    elif command == "totals":
        with_duckdb(args[0], "groupby", "/dev/stdout")
    elif command == "digest":
        values = "concat_ws('|', time, user, url, status, bytes, agent)"
        print(duckdb.sql(f"select count(*), sum(hash({values})) from {table(list(args))}").fetchall())
    else:
        print("duckdb", median_seconds(with_duckdb, *args))
        print("polars", median_seconds(with_polars, *args))


if __name__ == "__main__":
    main(*sys.argv[1:])
