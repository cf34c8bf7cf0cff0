"""Kills a loaded server again and again, then fills its disk, stops it and restores a live copy."""

import argparse
import contextlib
import random
import resource
import shutil
import subprocess
import tempfile
import time

from checks.workload import Workload
from client import Client


def judge(work, data="data"):
    process, _ = work.serve(data)  # a start sets a torn line aside
    process.terminate()
    process.communicate()
    with (work.folder / data / "audit.jsonl").open("rb") as lines:
        work.judge(lines)


def kill(work, rounds):
    seeded = random.Random(rounds)
    for _ in range(rounds):
        process, url = work.serve()
        with work.loading([url], 6):
            time.sleep(seeded.uniform(0.05, 0.4))
            process.kill()
            process.communicate()
    judge(work)


def stop_and_restore(work):
    process, url = work.serve()
    with work.loading([url], 6):
        time.sleep(0.5)
        answered, copy = list(work.receipts), work.folder / "copy"
        copy.mkdir()
        shutil.copy(work.folder / "data" / "audit.jsonl", copy)
        with contextlib.suppress(shutil.Error):  # an item may be deleted once it is listed
            shutil.copytree(work.folder / "data" / "private", copy / "private")
        process.terminate()
        process.communicate(timeout=20)
    if process.returncode:
        raise SystemExit(f"SIGTERM ended the server with status {process.returncode}")
    judge(work)
    work.receipts, later = answered, work.receipts
    judge(work, "copy")
    work.receipts = later


def fill_the_disk(work):
    size = (work.folder / "data" / "audit.jsonl").stat().st_size + 50_000
    limit = (resource.RLIMIT_FSIZE, (size, size))
    process, url = work.serve(preexec_fn=lambda: resource.setrlimit(*limit), stderr=subprocess.PIPE)
    with work.loading([url], 6):
        process.stderr.readline()
        time.sleep(0.5)
    with Client(url, work.token) as client:
        unread = [t for t in ("audit_trail", "list_transactions") if client.call(t).get("isError")]
    process.terminate()
    process.communicate()
    if unread or not any("cannot be written" in error for error in work.errors):
        raise SystemExit(f"With a full disk, {unread} failed and writes said: {work.errors}")
    judge(work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(folder, naira_a_day=100_000_000)
        kill(work, parser.parse_args().rounds)
        stop_and_restore(work)
        fill_the_disk(work)
