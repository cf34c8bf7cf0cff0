import contextlib
import random
import socket
import threading
import unittest
from unittest import mock

from tests.support import listening
from wire import serve
from wire.fetch import NoReply, NotSent, fetch
from wire.messages import Response
from wire.routes import Routes

CHUNKED = b"POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"


class WireCase(unittest.TestCase):
    def setUp(self):
        routes = Routes()
        self.entered, self.released = threading.Event(), threading.Event()
        routes.add("POST", "/echo", lambda request: Response(200, request.body))
        routes.add("GET", "/name/{name}", lambda r: Response(200, r.parts["name"].encode()))
        routes.add("GET", "/stream", lambda request: Response(200, stream=[b"a", b"", b"bc"]))
        routes.add("GET", "/slow", self.slow)
        self.server = self.enterContext(listening(routes))
        self.addCleanup(self.released.set)
        self.url = self.server.url

    def slow(self, request):
        self.entered.set()
        self.released.wait(10)
        return Response(200, b"late")

    def connect(self):
        return self.enterContext(socket.create_connection(self.server.server_address, timeout=10))

    def exchange(self, *pieces):
        with socket.create_connection(self.server.server_address, timeout=10) as connection:
            for piece in pieces:
                connection.sendall(piece)
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as reply:
                return reply.read()


class Serving(WireCase):
    def test_requests_follow_each_other_however_their_bytes_arrive(self):
        both = (
            CHUNKED + b"2;x=y\r\nab\r\n1\r\nc\r\n0\r\nT: 1\r\n\r\nGET /name/a%20b HTTP/1.1\r\n\r\n"
        )
        for pieces in ([both], [bytes([byte]) for byte in both]):
            self.assertRegex(self.exchange(*pieces), rb"(?s)200 OK.*abcHTTP/1.1 200 OK.*a b$")

    def test_a_stream_is_chunked(self):
        self.assertEqual(fetch("GET", f"{self.url}/stream").body, b"abc")

    def test_bad_requests_get_their_status(self):
        for request, status in (
            (b"nonsense\r\n\r\n", 400),
            (b"GET / HTTP/1.1\r\nA : b\r\n\r\n", 400),
            (b"POST /echo HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
            (b"POST /echo HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400),
            (b"POST /echo HTTP/1.1\r\nContent-Length: 5\r\n\r\nab", 400),
            (CHUNKED[:-2] + b"Content-Length: 1\r\n\r\n0\r\n\r\n", 400),
            (CHUNKED + b"zz\r\n", 400),
            (CHUNKED + b"ffffff\r\n", 413),
            (b"POST /echo HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n", 413),
            (b"GET / HTTP/1.1\r\nA: " + b"a" * 99_999, 431),
            (b"GET /nowhere HTTP/1.1\r\n\r\n", 404),
            (b"GET /echo HTTP/1.1\r\n\r\n", 405),
        ):
            with self.subTest(request[:70]):
                self.assertEqual(int(self.exchange(request).split()[1]), status)

    def test_no_mangled_request_is_an_internal_error(self):
        seeded, valid = random.Random(3), CHUNKED + b"2\r\nab\r\n0\r\n\r\n"
        for _ in range(200):
            mangled = bytearray(valid)
            for _ in range(seeded.randint(1, 4)):
                at = seeded.randrange(len(mangled))
                mangled[at : at + seeded.randint(0, 2)] = seeded.randbytes(seeded.randint(0, 2))
            self.assertRegex(self.exchange(mangled), rb"^(HTTP/1.1 [24]|$)", bytes(mangled))

    def test_idle_connections_make_room_for_a_real_one(self):
        with mock.patch.object(serve, "CONNECTIONS_MAX", 5):
            for _ in range(20):
                self.connect().sendall(b"GET /na")
            self.assertEqual(fetch("GET", f"{self.url}/name/me").body, b"me")

    def test_a_slow_sender_is_cut_off(self):
        with (
            mock.patch.object(serve, "SENDING_SECONDS_MAX", 0),
            contextlib.suppress(ConnectionError),
        ):
            connection = self.connect()
            connection.sendall(b"GET /na")
            self.assertEqual(connection.recv(1), b"")

    def test_stopping_lets_a_request_finish(self):
        connection = self.connect()
        connection.sendall(b"GET /slow HTTP/1.1\r\n\r\n")
        self.entered.wait(10)
        stopping = threading.Thread(target=self.server.stop)
        stopping.start()
        self.released.set()
        stopping.join()
        self.assertTrue(connection.recv(999).endswith(b"late"))


class Fetching(WireCase):
    def test_a_refused_connection_is_not_sent_and_a_timeout_is_unknown(self):
        with self.assertRaises(NoReply):
            fetch("GET", f"{self.url}/slow", seconds=0.05)
        with socket.socket() as unlistening:
            unlistening.bind(("127.0.0.1", 0))
            with self.assertRaises(NotSent):
                fetch("GET", f"http://127.0.0.1:{unlistening.getsockname()[1]}/", seconds=1)

    def test_an_error_never_quotes_a_key(self):
        with self.assertRaises(NotSent) as raised:
            fetch("GET", self.url, {"Authorization": "hunter2\n"})
        self.assertNotIn("hunter2", str(raised.exception))
