"""What every place that keeps a log must do. `checks.shared_store` runs the same on DynamoDB."""

import contextlib
import stat
import sys
import unittest

import audit
from storage.items import Items
from storage.places import in_folder
from tests.support import FolderCase


def chain(count, filler=""):
    head, lines = audit.Head(), []
    for number in range(count):
        head, line = audit.seal(head, {"format": audit.FORMAT, "n": number, "filler": filler})
        lines.append(line)
    return lines


class Contract:
    """A subclass gives `place()`, which opens the same place each time."""

    def fill(self, lines):
        with self.place() as place:
            list(place.lines.read(1))
            for seq, line in enumerate(lines, 1):
                place.lines.append(seq, line)
            place.lines.sync(len(lines))
            return place.lines.bookmark(len(lines))

    def test_lines_come_back_whole_and_in_order_past_a_megabyte(self):
        lines = chain(12, "x" * 200_000)
        self.fill(lines)
        with self.place() as place:
            self.assertEqual(list(place.lines.read(1)), lines)
            self.assertEqual(list(place.lines.read(11)), lines[10:])
            self.assertEqual(place.lines.line(10), lines[9])

    def test_a_bookmark_resumes_only_the_log_that_it_was_taken_of(self):
        bookmark = self.fill(chain(3))
        with self.place() as place:
            forged = {k: "0" * 64 if k in ("sha256", "last") else v for k, v in bookmark.items()}
            self.assertFalse(place.lines.resume(forged))
            self.assertTrue(place.lines.resume(bookmark))
            self.assertEqual(list(place.lines.read(4)), [])

    def test_an_item_is_salted_checked_and_erasable(self):
        with self.place() as place:
            items = Items(place.items)
            first, second = items.put(b"0803"), items.put(b"0803")
            self.assertEqual(sorted(place.items.names()), sorted({first, second}))
            self.assertEqual(items.get(first), b"0803")
            items.delete(first)
            place.items.write(second, b"0" * 16 + b"0805")
            self.assertEqual((items.get(first), items.get(second), items.get("../x")), (None,) * 3)

    def test_a_copy_has_the_same_hashes_and_refuses_another_chain(self):
        lines = chain(5)
        self.fill(lines)
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(self.place())
            digest = Items(source.items).put(b"transcript")
            copy = stack.enter_context(in_folder(self.folder / "copy"))
            self.assertEqual(audit.copy(source, copy), audit.copy(source, copy))
            self.assertEqual(list(copy.lines.read(1)), lines)
            self.assertEqual(Items(copy.items).get(digest), b"transcript")
            other = stack.enter_context(in_folder(self.folder / "other"))
            other.lines.append(1, chain(1, "another")[0])
            other.lines.sync(1)
            with self.assertRaises(audit.Damaged):
                audit.copy(other, source)


class InAFolder(Contract, FolderCase):
    def place(self):
        return in_folder(self.data)

    @unittest.skipIf(sys.platform == "win32", "Windows has access lists, not modes")
    def test_files_are_private_to_their_user(self):
        self.fill(chain(1))
        with self.place() as place:
            Items(place.items).put(b"secret")
        for path in [self.data, *self.data.rglob("*")]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o077, 0, path)
