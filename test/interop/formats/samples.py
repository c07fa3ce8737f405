"""Usage: samples.py FOLDER ROWS. Writes Parquet files with pyarrow and DuckDB, in every way that they can."""

import decimal
import random
import struct
import sys
import uuid
from collections.abc import Callable

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

folder, rows = sys.argv[1], int(sys.argv[2])
rng = random.Random(1)
Maker = Callable[[], object]


def maybe(make: Maker) -> object:
    return None if rng.random() < 0.2 else make()


def number(bits: int) -> Maker:
    return lambda: rng.choice([-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, rng.getrandbits(bits) - 2 ** (bits - 1), 0, -1])


def exact(digits: int, scale: int) -> Maker:
    return lambda: decimal.Decimal(f"{rng.choice('+-')}{rng.randrange(10 ** rng.randint(1, digits))}e-{scale}")


def text() -> str:
    return "".join(rng.choices('ab"\\\n\té\U0001f350', k=rng.randrange(6)))


def several(make: Maker) -> Maker:
    return lambda: [maybe(make) for _ in range(rng.randrange(4))]


def pairs(key: Maker, value: Maker) -> Maker:
    return lambda: list({key(): maybe(value) for _ in range(rng.randrange(3))}.items())


def floating(code: str) -> Maker:
    return lambda: struct.unpack(code, rng.randbytes(struct.calcsize(code)))[0]


point = pa.struct([("x", pa.date32()), ('t"ags', pa.list_(pa.string()))])
makers: dict[str, tuple[pa.DataType, Maker]] = {
    "null": (pa.null(), lambda: None),
    "bool": (pa.bool_(), lambda: rng.random() < 0.5),
    "i8": (pa.int8(), number(8)),
    "i32": (pa.int32(), number(32)),
    "i64": (pa.int64(), number(64)),
    "u32": (pa.uint32(), lambda: rng.getrandbits(32)),
    "u64": (pa.uint64(), lambda: rng.getrandbits(64)),
    "f16": (pa.float16(), floating("e")),
    "f32": (pa.float32(), floating("f")),
    "f64": (pa.float64(), floating("d")),
    "d9": (pa.decimal128(9, 2), exact(9, 2)),
    "d18": (pa.decimal128(18, 0), exact(18, 0)),
    "d38": (pa.decimal128(38, 30), exact(38, 30)),
    "d76": (pa.decimal256(76, 5), exact(76, 5)),
    "text": (pa.string(), text),
    "bytes": (pa.binary(), lambda: rng.randbytes(rng.randrange(5))),
    "fixed": (pa.binary(3), lambda: rng.randbytes(3)),
    "uuid": (pa.uuid(), lambda: uuid.UUID(int=rng.getrandbits(128)).bytes),
    "json": (pa.json_(), lambda: rng.choice(['{"a":\n [1, 2.50]}', '"x"', "7"])),
    "date": (pa.date32(), number(20)),
    "clock_ms": (pa.time32("ms"), lambda: rng.randrange(86_400_000)),
    "clock_ns": (pa.time64("ns"), lambda: rng.randrange(86_400 * 10**9)),
    "local_ms": (pa.timestamp("ms"), number(43)),
    "utc_us": (pa.timestamp("us", "Europe/Oslo"), number(53)),
    "local_ns": (pa.timestamp("ns"), number(63)),
    "lists": (pa.list_(pa.list_(pa.int32())), several(several(number(32)))),
    "point": (point, lambda: {"x": maybe(number(16)), 't"ags': maybe(several(text))}),
    "points": (pa.list_(point), several(lambda: {"x": maybe(number(16)), 't"ags': maybe(several(text))})),
    "by_text": (pa.map_(pa.string(), pa.list_(pa.float64())), pairs(text, several(floating("d")))),
    "by_int": (pa.map_(pa.int8(), pa.map_(pa.string(), pa.bool_())), pairs(number(8), pairs(text, lambda: True))),
}
table = pa.table({name: pa.array([maybe(make) for _ in range(rows)], kind) for name, (kind, make) in makers.items()})
table = table.append_column(pa.field("n", pa.int64(), nullable=False), pa.array(range(rows)))

deltas = dict.fromkeys(["i32", "i64", "u32", "n", "date"], "DELTA_BINARY_PACKED")
deltas.update(text="DELTA_BYTE_ARRAY", fixed="DELTA_BYTE_ARRAY", bytes="DELTA_LENGTH_BYTE_ARRAY", bool="RLE")
streams = dict.fromkeys(["i32", "i64", "f16", "f32", "f64", "fixed", "d38"], "BYTE_STREAM_SPLIT")
ways: dict[str, dict[str, object]] = {
    "default": {},
    "plain": {"compression": "none", "use_dictionary": False, "store_decimal_as_integer": True},
    "spark": {"compression": "gzip", "use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False},
    "deltas": {"compression": "zstd", "use_dictionary": False, "column_encoding": deltas, "data_page_version": "2.0"},
    "streams": {"compression": "brotli", "use_dictionary": False, "column_encoding": streams},
    "tiny": {"compression": "lz4", "data_page_size": 50, "write_batch_size": 7, "dictionary_pagesize_limit": 200},
    "checked": {"compression": "none", "write_page_checksum": True, "data_page_version": "2.0", "row_group_size": 99},
}
for way, options in ways.items():
    pq.write_table(table, f"{folder}/pyarrow-{way}.parquet", **options)
pq.write_table(table.slice(0, 0), f"{folder}/pyarrow-empty.parquet")

known = table.drop_columns(["f16", "d76", "null"])
for version, codec in [("V1", "snappy"), ("V2", "zstd"), ("V2", "lz4")]:
    duckdb.from_arrow(known).query(
        "known",
        f"copy (select *, n % 3 as few, cast(['a', 'b'][n % 3] as enum('a', 'b')) as choice from known) "
        f"to '{folder}/duckdb-{version}-{codec}.parquet' "
        f"(parquet_version {version}, compression {codec}, row_group_size 2048)",
    )
