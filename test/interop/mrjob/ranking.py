"""Two steps: count words with a combiner, then list the words of each count, which SORT_VALUES orders."""

from collections.abc import Iterator

from mrjob.job import MRJob
from mrjob.step import MRStep


class Ranking(MRJob):
    SORT_VALUES = True

    def split(self, _: None, line: str) -> Iterator[tuple[str, int]]:
        self.increment_counter("Ranking", "lines")
        for word in line.split():
            if word == "poison":
                raise ValueError("cannot swallow poison")
            yield word, 1

    def add(self, word: str, counts: Iterator[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    def invert(self, word: str, counts: Iterator[int]) -> Iterator[tuple[int, str]]:
        yield sum(counts), word

    def gather(self, count: int, words: Iterator[str]) -> Iterator[tuple[int, str]]:
        self.increment_counter("Ranking", "ranks")
        yield count, " ".join(words)

    def steps(self) -> list[MRStep]:
        return [MRStep(mapper=self.split, combiner=self.add, reducer=self.invert), MRStep(reducer=self.gather)]


if __name__ == "__main__":
    Ranking.run()
