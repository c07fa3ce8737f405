#!/usr/bin/env python3
"""simulator_error.py MUSTER SCHEDULER runs sleeping jobs on `muster dev`, and holds the simulator against them."""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

SETTINGS = "[tasktracker]\nmap_slots = 2\nreduce_slots = 1\n"
MODEL = """[cluster]
trackers = 4
map_slots = 2
reduce_slots = 1
replicas = 0
[faults]
stragglers = 0
failures = 0
"""
# The second of submission, the maps, the seconds of a map, the reduces and the seconds of a reduce.
JOBS = [(3 * i, (24, 2, 6, 1, 12)[i % 5], 2 + i % 3, i % 3, 2) for i in range(20)]


def muster(*args: object) -> str:
    done = subprocess.run([sys.argv[1], *map(str, args)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def run_for_real() -> dict[str, float]:
    began, ids = time.monotonic(), []
    for i, (at, maps, map_time, reduces, reduce_time) in enumerate(JOBS):
        time.sleep(max(0, began + at - time.monotonic()))
        shape = f"-m {maps} -mt {map_time}000 -r {reduces} -rt {reduce_time}000".split()
        ids.append(muster("example", "sleep", "-D", f"mapred.job.name=job{i + 1}", "--detach", *shape).strip())
    jobs = [json.loads(muster("job", "wait", "--json", job)) for job in ids]
    moment = datetime.fromisoformat
    return {job["name"]: (moment(job["finished"]) - moment(job["submitted"])).total_seconds() for job in jobs}


def compare(title: str, trace: str, real: dict[str, float]) -> None:
    muster("scheduler", "simulate", "--trace", trace, "--model", "model.toml", "--out", "report", sys.argv[2])
    with open("report/jobs.csv") as table:
        simulated = {row["name"]: float(row["time"]) for row in csv.DictReader(table)}
    errors = [abs(simulated[name] / took - 1) for name, took in real.items()]
    mean, real_mean = statistics.mean(simulated.values()), statistics.mean(real.values())
    print(f"{title}: mean job time {mean:.2f} s against {real_mean:.2f} s ({mean / real_mean - 1:+.1%})")
    print(f"  error of one job: median {statistics.median(errors):.1%}, worst {max(errors):.1%}")


def main() -> None:
    sys.argv[1] = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        os.environ.update(MUSTER_HOME=home, MUSTER_CLUSTER="", MUSTER_TOKEN="")
        Path("muster.toml").write_text(SETTINGS)
        Path("model.toml").write_text(MODEL)
        rows = [("submit", "maps", "map_time", "reduces", "reduce_time"), *JOBS]
        Path("plan.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        dev = [sys.argv[1], "dev", "--listen", "127.0.0.1:0", "--trackers", "4", "--scheduler", sys.argv[2]]
        with subprocess.Popen(dev, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as cluster:
            try:
                if not any("ready" in line for line in cluster.stdout or []):
                    sys.exit("muster dev did not start")
                real = run_for_real()
            finally:
                cluster.terminate()
        compare("from the planned times", "plan.csv", real)
        compare("from the run's history", "history", real)


main()
