import contextlib
import random
import socket
import struct
import unittest

from calls.phone import eventstream, media, transcribe
from tests.standin_aws import mu_law
from tests.support import listening
from wire import websocket
from wire.fetch import fetch
from wire.websocket import MESSAGE_BYTES_MAX, WebSocket


def frame(first, payload=b"", length=None):
    """A client's frame, masked with a key of zeros."""
    size = len(payload) if length is None else length
    head = bytes([0x80 | size]) if size < 126 else b"\xff" + size.to_bytes(8)
    return bytes([first]) + head + bytes(4) + payload


def served(sent):
    """The messages that a server reads from these bytes, and the bytes that it answers."""
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile("rb") as reader, theirs.makefile("rb") as answer:
        theirs.sendall(sent)
        theirs.shutdown(socket.SHUT_WR)
        return list(WebSocket(ours, reader, client=False)), answer.read1()


class Frames(unittest.TestCase):
    def test_the_masked_example_of_the_rfc(self):
        self.assertEqual(served(bytes.fromhex("818537fa213d7f9f4d5158"))[0], ["Hello"])

    def test_fragments_may_split_a_character_and_have_a_ping_between(self):
        text = "はい".encode()
        messages, answer = served(
            frame(0x01, text[:2]) + frame(0x89, b"hi") + frame(0x80, text[2:])
        )
        self.assertEqual((messages, answer[:4]), (["はい"], b"\x8a\x02hi"))

    def test_each_violation_closes_with_its_code(self):
        for sent, code in (
            (b"\x81\x01a", 1002),
            (frame(0xC1), 1002),
            (frame(0x83), 1002),
            (frame(0x80), 1002),
            (frame(0x01) + frame(0x81), 1002),
            (frame(0x09), 1002),
            (frame(0x89, bytes(126)), 1002),
            (frame(0x88, b"\x03"), 1002),
            (frame(0x88, (1005).to_bytes(2)), 1002),
            (frame(0x81, b"\xff"), 1007),
            (frame(0x82, length=1 << 63), 1009),
            (frame(0x02, b"ab") + frame(0x80, length=MESSAGE_BYTES_MAX - 1), 1009),
            (frame(0x02) + frame(0x00) * websocket.FRAGMENTS_MAX, 1009),
            (frame(0x88, (1001).to_bytes(2)), 1000),
        ):
            with self.subTest(sent[:12]):
                messages, answer = served(sent + frame(0x81, b"never read"))
                self.assertEqual((messages, answer[0], answer[2:4]), ([], 0x88, code.to_bytes(2)))

    def test_damaged_frames_end_in_a_close(self):
        chance, good = random.Random(6455), frame(0x01, b"ab") + frame(0x89) + frame(0x80, b"c")
        for _ in range(300):
            sent = bytearray(good)
            sent[chance.randrange(len(good))] = chance.randrange(256)
            self.assertIn(b"\x88", served(sent[: chance.randrange(len(good) * 2)])[1], sent)

    def test_both_ends_with_every_size_of_length(self):
        def echo(peer):
            peer.send("first")
            for message in peer:
                peer.send(message)

        with listening(lambda request: websocket.accept(request, echo, 5)) as server:
            self.assertEqual(fetch("GET", server.url).status, 426)
            client = websocket.connect(server.url.replace("http", "ws"), 5, 5)
            incoming = iter(client)
            self.assertEqual(next(incoming), "first")
            for size in (0, 125, 126, 65_535, 65_536, MESSAGE_BYTES_MAX):
                for message in ("a" * size, random.Random(size).randbytes(size)):
                    client.send(message)
                    self.assertEqual(next(incoming), message)
            client.release()
            self.assertFalse(client.send("late"))


class Audio(unittest.TestCase):
    def test_mu_law(self):
        self.assertEqual(struct.unpack("<3h", media.linear(b"\xff\x00\x80")), (0, -32124, 32124))
        codes = bytes(range(256)).replace(b"\x7f", b"")  # the other zero
        samples = struct.unpack("<255h", media.linear(codes))
        self.assertEqual(bytes(map(mu_law, samples)), codes)

    def test_an_empty_audio_event(self):
        sent = eventstream.encode(transcribe.AUDIO, b"")
        self.assertEqual((len(sent), sent[:12].hex()), (104, "0000006800000058a9d03a23"))
        self.assertEqual(sent[-4:].hex(), "5cc64095")

    def test_a_damaged_event_is_a_value_error(self):
        chance, good = random.Random(8), eventstream.encode(transcribe.AUDIO, b"audio")
        self.assertEqual(eventstream.decode(good), (transcribe.AUDIO, b"audio"))
        for _ in range(2000):
            bad = bytearray(good)
            bad[chance.randrange(len(bad) - 4)] ^= chance.randrange(1, 256)
            self.assertRaises(ValueError, eventstream.decode, bytes(bad))
            self.assertRaises(ValueError, eventstream.decode, good[: chance.randrange(len(good))])
            with contextlib.suppress(ValueError):  # with its checksum mended, it may be whole
                payload = eventstream.decode(eventstream._with_crc(bytes(bad[:-4])))[1]
                self.assertEqual(len(payload), 5)

    def test_no_words_are_lost_in_splitting_sentences(self):
        for text in ("a" * 2500, "One. Two!Three。 4.5? ", ". " * 900, "a" + " " * 4000 + "b"):
            sentences = media.SENTENCE.findall(text)
            self.assertEqual("".join("".join(sentences).split()), "".join(text.split()))
            self.assertLessEqual(max(map(len, sentences)), 1001)
