#!/usr/bin/env python3
"""Print each order with its customer's name, which the sort delivers first, so nothing is held in memory."""

import sys


def main() -> None:
    known, name = "", ""
    for line in sys.stdin:
        customer, table, amount, value = line.rstrip("\n").split("\t", 3)
        if table == "customer":
            known, name = customer, value
        elif customer == known:
            print(name, amount, sep="\t")
        else:
            print("reporter:counter:Join,Orders without a customer,1", file=sys.stderr)


if __name__ == "__main__":
    main()
