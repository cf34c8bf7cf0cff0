import contextlib
import errno
import hashlib
import io
import json
import random
from unittest import mock

import audit
from gate.tools import GateTools, guard
from protocol.catalog import ToolError
from storage import InUse, Unwritable
from storage.folder import claim
from tests.toy_desk import ANA, CFO, GateCase


class Chain(GateCase):
    def setUp(self):
        super().setUp()
        self.path = self.data / "audit.jsonl"
        self.kept, self.waiting = self.deliver(self.order(60, "é")), self.order(70)

    def verify(self, *options):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            return audit.main(["verify", "--data", str(self.data), *options]), printed.getvalue()

    def test_a_line_is_canonical_json_hashed_without_its_hash(self):
        for line in self.path.read_text().splitlines():
            entry = json.loads(line)
            self.assertEqual(line, json.dumps(entry, sort_keys=True, separators=(",", ":")))
            claimed = entry.pop("hash")
            self.assertEqual(claimed, hashlib.sha256(audit.canonical(entry).encode()).hexdigest())

    def test_any_edited_byte_is_found_on_its_line(self):
        whole, seeded = self.path.read_bytes(), random.Random(2)
        self.assertEqual(self.verify("--receipt", self.waiting.receipt)[0], 0)
        for at in [0, len(whole) - 1, *seeded.sample(range(len(whole)), 100)]:
            self.path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
            code, printed = self.verify()
            self.assertEqual(code, 1)
            line = whole.count(b"\n", 0, at) + 1
            self.assertIn(f"line {line} ", printed)

    def test_a_receipt_finds_a_cut_tail_even_after_new_writes(self):
        self.opened.close()
        self.path.write_bytes(b"".join(self.path.read_bytes().splitlines(keepends=True)[:-1]))
        self.assertEqual(self.verify()[0], 0)
        self.assertIn("is missing", self.verify("--receipt", self.waiting.receipt)[1])
        self.open()
        self.order(1)
        self.assertIn("is not the line", self.verify("--receipt", self.waiting.receipt)[1])

    def test_a_torn_last_line_is_set_aside(self):
        with self.path.open("ab") as file:
            file.write(b'{"hash":"12')
        with self.assertLogs("remit") as logged:
            self.open()
        self.assertIn("torn", logged.output[0])
        self.assertEqual([path.read_bytes() for path in self.data.glob("torn-*")], [b'{"hash":"12'])
        self.assertEqual(self.gate.answer(CFO, self.waiting.id, "accept").status, "sending")
        self.assertEqual(self.verify()[0], 0)

    def test_an_edited_last_line_feed_is_damage_and_not_a_tear(self):
        self.path.write_bytes(self.path.read_bytes()[:-1] + b" ")
        with self.assertRaises(audit.Damaged):
            self.open()

    def test_damage_stops_the_start_even_behind_a_snapshot(self):
        self.gate.log.snapshot(tail=1)
        self.path.write_bytes(self.path.read_bytes().replace(b'"minor":6000', b'"minor":1000'))
        with self.assertRaisesRegex(audit.Damaged, r"line \d+ does not match"):
            self.open()

    def test_a_snapshot_and_its_tail_give_what_replay_gives(self):
        self.gate.log.snapshot(tail=1)
        self.gate.answer(CFO, self.waiting.id, "decline")
        live = self.gate.log.state.save(self.clock.now)
        for _ in ("with the snapshot", "without it"):
            self.open()
            self.assertEqual(self.gate.log.state.save(self.clock.now), live)
            self.assertEqual(self.propose(60, "é"), (self.kept, True))
            (self.data / "snapshot").unlink(missing_ok=True)

    def test_the_folder_takes_one_writer(self):
        with self.assertRaisesRegex(InUse, "already running"):
            claim(self.data)

    def test_after_a_failed_fsync_nothing_acts_and_reads_go_on(self):
        sent, failing = len(self.sent), OSError(errno.EIO, "Input/output error")
        with (
            mock.patch("storage.logfile.flush", side_effect=failing),
            self.assertLogs("remit"),
            self.assertRaises(Unwritable),
        ):
            self.gate.answer(CFO, self.waiting.id, "accept")
        with self.assertRaisesRegex(ToolError, "not recorded.*Input/output error"):
            guard(self.gate, ANA, "toy", "propose", lambda: self.order(1))
        self.assertEqual(
            (len(self.sent), self.gate.operation(self.waiting.id)), (sent, self.waiting)
        )
        self.assertEqual(GateTools(self.gate).audit_trail(ANA)["head"], self.waiting.receipt)
