"""The storage contract, then three servers with one killed, on moto's DynamoDB and S3."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import uuid

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import config
from checks.workload import Workload
from storage import HeadMoved, Unwritable
from storage.places import Shared, in_aws
from tests import test_storage
from tests.support import FolderCase
from wire.fetch import fetch

REGION = "us-east-1"


class Moto:
    """moto checks a condition and then writes, so requests take turns, as they do on one item."""

    def __init__(self):
        self._app, self._turn = DomainDispatcherApplication(create_backend_app), threading.Lock()
        self.replies_to_lose = 0

    def __call__(self, environ, start_response):
        losing = self.replies_to_lose and environ.get("HTTP_X_AMZ_TARGET", "").endswith("PutItem")
        with self._turn:
            if not losing:
                return list(self._app(environ, start_response))
            self.replies_to_lose -= 1
            list(self._app(environ, lambda *_: None))
        start_response("500 Internal Server Error", [])
        return [b"{}"]


MOTO = Moto()


def new_place():
    name = f"remit-{uuid.uuid4().hex}"
    boto3.client("s3").create_bucket(Bucket=name)
    boto3.client("dynamodb").create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[
            {"AttributeName": "chain", "KeyType": "HASH"},
            {"AttributeName": "seq", "KeyType": "RANGE"},
        ],
        AttributeDefinitions=[
            {"AttributeName": "chain", "AttributeType": "S"},
            {"AttributeName": "seq", "AttributeType": "N"},
        ],
    )
    return Shared(name, name)


class OnDynamo(test_storage.Contract, FolderCase):
    def setUp(self):
        super().setUp()
        self.shared = new_place()

    def place(self):
        return in_aws(self.shared)

    def audit(self, *arguments):
        command = [sys.executable, "audit.py", *arguments, "--table", self.shared.table]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def test_only_one_writer_gets_a_line_even_when_the_bytes_are_the_same(self):
        (line,) = test_storage.chain(1)
        with self.place() as first, self.place() as second:
            first.lines.append(1, line)
            with self.assertRaises(HeadMoved):
                second.lines.append(1, line)

    def test_a_put_whose_reply_was_lost_counts_once(self):
        MOTO.replies_to_lose, lines = 1, test_storage.chain(2)
        self.fill(lines)
        with self.place() as place:
            self.assertEqual((list(place.lines.read(1)), MOTO.replies_to_lose), (lines, 0))

    def test_a_put_that_is_never_answered_stops_that_writer(self):
        MOTO.replies_to_lose = 4
        with self.place() as place, self.assertLogs("remit"):
            for seq, line in enumerate(test_storage.chain(2), 1):
                with self.assertRaises(Unwritable):
                    place.lines.append(seq, line)
            self.assertEqual(len(list(place.lines.read(1))), 1)

    def test_a_record_too_large_for_an_item_is_refused_and_writing_goes_on(self):
        with self.place() as place:
            with self.assertRaisesRegex(Unwritable, "over 399,000 bytes"):
                place.lines.append(1, test_storage.chain(1, "x" * 400_000)[0])
            place.lines.append(1, test_storage.chain(1, "x" * 398_000)[0])

    def test_a_published_head_shows_a_cut_tail(self):
        self.fill(test_storage.chain(3))
        self.assertIn("holds", self.audit("publish", "--witness", self.shared.bucket))
        last = {"chain": {"S": "log"}, "seq": {"N": "3"}}
        boto3.client("dynamodb").delete_item(TableName=self.shared.table, Key=last)
        self.assertIn("holds: 2 records", self.audit("verify"))
        self.assertIn("line 3 is missing", self.audit("verify", "--witness", self.shared.bucket))

    def test_keys_come_from_secrets_manager(self):
        keys = json.dumps({"VTPASS_API_KEY": "from-the-secret"})
        boto3.client("secretsmanager").create_secret(Name=self.shared.table, SecretString=keys)
        (self.folder / "remit.toml").write_text(f'[secrets]\nid = "{self.shared.table}"')
        read = config.read(self.folder / "remit.toml", self.data, (), ())
        self.assertEqual(read.environment["VTPASS_API_KEY"], "from-the-secret")


class ThreeServers(unittest.TestCase):
    def test_limits_hold_and_nothing_is_sent_twice_when_one_is_killed(self):
        shared, folder = new_place(), self.enterContext(tempfile.TemporaryDirectory())
        storage = f'[storage]\ntable = "{shared.table}"\nbucket = "{shared.bucket}"\n'
        work = Workload(folder, naira_a_day=1_200, more_settings=f"{storage}takeover_seconds = 8")
        processes, urls = zip(*(work.serve(name) for name in "abc"), strict=True)
        for process in processes:
            self.addCleanup(process.communicate)
            self.addCleanup(process.kill)

        def records():
            with in_aws(shared) as place:
                return [json.loads(line)["record"] for line in place.lines.read(1)]

        def wait_for(found):
            deadline = time.monotonic() + 240
            while not any(map(found, records())):
                self.assertLess(time.monotonic(), deadline, work.errors)
                time.sleep(2)

        # The vendor takes one payment and never replies, so an attempt is in flight at the kill.
        hung = threading.Event()
        work.ledger.fault = lambda *_: "" if hung.is_set() else hung.set() or "lose_paid"
        with work.loading(urls[:1], 1):
            self.assertTrue(hung.wait(60), work.errors)
        with work.loading(urls, 3):
            time.sleep(2)
            processes[0].kill()
        with work.loading(urls[1:], 3):
            wait_for(lambda record: record["event"] == "payment.orphaned")
            wait_for(lambda record: "payments.day" in record.get("rules", ()))
        self.assertEqual(fetch("GET", urls[1].replace("/mcp", "/readyz")).status, 200)
        with in_aws(shared) as place:
            work.judge(place.lines.read(1))


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, MOTO, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.port}", AWS_DEFAULT_REGION=REGION)
    unittest.main()
