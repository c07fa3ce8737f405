#!/usr/bin/env python3
"""Key customers (id,name) and orders (customer,amount) by customer, table and amount."""

import csv
import os
import sys
from pathlib import PurePosixPath


def main() -> None:
    is_customers = PurePosixPath(os.environ["mapreduce_map_input_file"]).name.startswith("customers")
    for row in csv.reader(sys.stdin):
        if not row:
            continue
        customer, field = row
        if is_customers:
            print(customer, "customer", 0, field, sep="\t")
        else:
            print(customer, "order", field, "", sep="\t")


if __name__ == "__main__":
    main()
