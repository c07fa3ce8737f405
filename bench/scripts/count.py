"""Word count as a streaming mapper (count.py map) and reducer (count.py reduce)."""

import sys
from itertools import groupby

with open(sys.stdout.fileno(), "wb", closefd=False) as out:
    if sys.argv[1] == "map":
        for line in sys.stdin.buffer:
            for word in line.split():
                out.write(word + b"\t1\n")
    else:
        rows = (line.split(b"\t") for line in sys.stdin.buffer)
        for word, group in groupby(rows, key=lambda row: row[0]):
            out.write(b"%s\t%d\n" % (word, sum(int(row[1]) for row in group)))
