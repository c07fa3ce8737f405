#!/usr/bin/env python3
"""A Muster scheduler in Python: the job with the least input runs first.

It keeps no mirror of the cluster. Each round tells it what jobs want and what trackers have free,
and the JobTracker picks the task for each assignment.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import zip_longest

import grpc
import scheduler_pb2 as pb
import scheduler_pb2_grpc as pb_grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc


@dataclass
class Job:
    id: int
    size: tuple[int, int]
    labels: set[str]
    requests: tuple[Sequence[int], Sequence[int]]
    runnable: list[int] = field(default_factory=lambda: [0, 0])


def take(free: Sequence[int], request: Sequence[int]) -> list[int] | None:
    """Return what is left of free after request, or None if it does not fit."""
    pairs = list(zip_longest(free, request, fillvalue=0))
    if any(want > 0 and want > have for have, want in pairs):
        return None
    return [have - want for have, want in pairs]


class ShortestJobFirst:
    def __init__(self) -> None:
        self.jobs: dict[int, Job] = {}
        self.labels: dict[str, set[str]] = {}
        self.proposals: list[pb.Proposal] = []

    def answer(self, round_: pb.Round) -> pb.Answer:
        # A job that refused a tracker, perhaps because its task has failed there, sits out this round on it.
        refused = set()
        for rejection in round_.rejections:
            p = self.proposals[rejection.proposal]
            if p.action == pb.Proposal.ASSIGN_NEXT:
                refused.add((p.job, p.tracker))
                self.jobs[p.job].runnable[p.kind] += 1
        self.proposals = []
        for event in round_.events:
            self.hear(event)
        for demand in round_.demands:
            if demand.job in self.jobs:
                self.jobs[demand.job].runnable = [demand.runnable_maps, demand.runnable_reduces]
        order = sorted(self.jobs.values(), key=lambda job: (job.size, job.id))
        for offer in round_.offers:
            self.fill(offer, [job for job in order if (job.id, offer.tracker) not in refused])
        return pb.Answer(proposals=self.proposals)

    def hear(self, event: pb.Event) -> None:
        name = event.WhichOneof("event")
        if name == "job_added":
            info = event.job_added
            size = (sum(split.bytes for split in info.splits), len(info.splits))
            self.jobs[info.id] = Job(info.id, size, set(info.labels), (info.map_request, info.reduce_request))
            self.proposals.append(pb.Proposal(action=pb.Proposal.INIT_JOB, job=info.id))
        elif name == "job_ending":
            self.jobs.pop(event.job_ending.job, None)
            self.proposals = [p for p in self.proposals if p.job != event.job_ending.job]
        elif name == "tracker_changed":
            self.labels[event.tracker_changed.name] = set(event.tracker_changed.labels)

    def fill(self, offer: pb.Offer, order: list[Job]) -> None:
        free: Sequence[int] = offer.free
        for job in order:
            if not job.labels <= self.labels[offer.tracker]:
                continue
            for kind in (pb.MAP, pb.REDUCE):
                while job.runnable[kind] > 0 and (left := take(free, job.requests[kind])) is not None:
                    free = left
                    job.runnable[kind] -= 1
                    self.proposals.append(pb.Proposal(job=job.id, kind=kind, tracker=offer.tracker))


class Service(pb_grpc.SchedulerServicer):
    def Schedule(self, rounds: Iterator[pb.Round], context: grpc.ServicerContext) -> Iterator[pb.Answer]:
        scheduler = ShortestJobFirst()
        for round_ in rounds:
            if round_.reset:
                scheduler = ShortestJobFirst()
            yield scheduler.answer(round_)


def main() -> None:
    if os.environ.get("MUSTER_PLUGIN") != "scheduler":
        raise SystemExit("This is a Muster scheduler. Try `muster scheduler test ./sjf.py`.")
    server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", -1)])
    pb_grpc.add_SchedulerServicer_to_server(Service(), server)
    alive = health.HealthServicer()
    alive.set("plugin", health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(alive, server)
    socket = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "socket")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|1|unix|{socket}|grpc", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
