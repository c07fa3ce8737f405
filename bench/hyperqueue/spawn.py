"""spawn.py TASKS times that many runs of `true` on a running HyperQueue with two cores."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from hyperqueue import Client, Job, LocalCluster
from hyperqueue.cluster import WorkerConfig


def seconds(client: Client, tasks: int, folder: str) -> float:
    job = Job(default_workdir=folder)
    for _ in range(tasks):
        job.program(["/bin/true"])
    start = time.time()
    client.wait_for_jobs([client.submit(job)])
    # The client looks only once a second, so the time ends when the last task got its output file.
    return max(file.stat().st_mtime for file in Path(folder).iterdir()) - start


def main() -> None:
    with tempfile.TemporaryDirectory() as home, LocalCluster(home, WorkerConfig(cores=2)) as cluster:
        client = cluster.client()
        runs = [seconds(client, int(sys.argv[1]), tempfile.mkdtemp(dir=home)) for _ in range(3)]
    print(f"hyperqueue {statistics.median(runs):.3f}")


if __name__ == "__main__":
    main()
