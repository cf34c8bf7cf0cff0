"""Remit against the official SDKs in one run, interleaved: calls, writes, start-up and memory."""

import argparse
import contextlib
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from bench import servers

READ, WRITE = "Remit get_settings", "Remit accrual_propose"
CONNECTIONS = 16


def records(data):
    with (data / "audit.jsonl").open("rb") as lines:
        return sum(1 for _ in lines)


def one_round(remit, data, peers, seconds):
    yield READ, servers.load(remit, "get_settings", {}, "You are acting as", seconds)
    for name, peer in peers.items():
        yield name, servers.load(peer, "get_settings", {}, '"zone":"UTC"', seconds)
    before = records(data)
    written = servers.load(
        remit, "accrual_propose", servers.accrual(), '"status":"posted"', seconds
    )
    # wrk stops with up to one request in flight on each connection.
    if not 0 <= records(data) - before - written.replies <= CONNECTIONS:
        raise SystemExit(f"{written.replies} writes grew the log by {records(data) - before}")
    yield WRITE, written


def throughput(commands, rounds, seconds):
    with contextlib.ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        remit = stack.enter_context(servers.remit(data))
        peers = {name: stack.enter_context(servers.started(c)) for name, c in commands.items()}
        list(one_round(remit, data, peers, 3))  # lets the JIT and the caches warm up
        loads = defaultdict(list)
        for _ in range(rounds):
            for name, load in one_round(remit, data, peers, seconds):
                loads[name].append(load)
    rates = {name: median(load.rate for load in each) for name, each in loads.items()}
    fastest = max(rates[name] for name in commands)
    for name, each in loads.items():
        p99 = median(load.p99_ms for load in each)
        print(f"{name:24}{rates[name]:9,.0f}/s {rates[name] / fastest:6.2f}x  p99 {p99:6.1f} ms")


def start_up(commands, rounds):
    starts = {"Remit": servers.remit} | {
        name: lambda command=command: servers.started(command) for name, command in commands.items()
    }
    found = defaultdict(list)
    for _ in range(rounds):
        for name, start in starts.items():
            with start() as served:
                found[name].append((served.seconds_to_answer * 1000, served.megabytes()))
    for name, each in found.items():
        milliseconds, megabytes = map(median, zip(*each, strict=True))
        print(f"{name:24}{milliseconds:9.0f} ms to a first answer, {megabytes:4.0f} MB at rest")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has the SDK and FastMCP")
    parser.add_argument("node_packages", help="a folder whose node_modules has the SDK")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=4)
    options = parser.parse_args()
    commands = servers.peers(options.python, options.node_packages)
    throughput(commands, options.rounds, options.seconds)
    start_up(commands, options.rounds)
