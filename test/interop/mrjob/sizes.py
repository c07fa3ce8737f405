"""A job on whole files, which mrjob runs with NLineInputFormat and `fs -copyToLocal` in each task."""

import os
from collections.abc import Iterator

from mrjob.job import MRJob


class Sizes(MRJob):
    def mapper_raw(self, input_path: str, input_uri: str) -> Iterator[tuple[str, int]]:
        yield os.path.basename(input_uri), os.path.getsize(input_path)


if __name__ == "__main__":
    Sizes.run()
