"""Remit behind real proxies with TLS, on loopback: deploy/nginx.conf and deploy/Caddyfile.

python -m checks.proxy      (needs nginx, caddy and openssl)
"""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from client import Client
from tests.phone_support import WholeCase
from tests.support import ROOT
from web import local
from wire.fetch import FetchError, fetch

CERTIFICATES = Path(tempfile.mkdtemp())
CERTIFICATE, KEY = CERTIFICATES / "fullchain.pem", CERTIFICATES / "privkey.pem"


def setUpModule():
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=remit-check"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", CERTIFICATE, "-keyout", KEY]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    os.environ["SSL_CERT_FILE"] = str(CERTIFICATE)


def tearDownModule():
    for remove in (CERTIFICATE.unlink, KEY.unlink, CERTIFICATES.rmdir):
        remove()


def adapted(name, changes):
    """A file from deploy/, with only its addresses and certificate changed."""
    text = (ROOT / "deploy" / name).read_text()
    for old, new in changes.items():
        if old not in text:
            raise ValueError(f"deploy/{name} no longer holds {old!r}")
        text = text.replace(old, new)
    return text


class Proxied:
    def setUp(self):
        super().setUp()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.public = f"https://127.0.0.1:{self.port}"
        self.serve({"server": {"public_url": self.public}})
        homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder))
        errors = self.enterContext((self.folder / "errors").open("w+"))
        command = self.command(self.url.removeprefix("http://"))
        proxy = self.enterContext(subprocess.Popen(command, env=os.environ | homes, stderr=errors))
        self.addCleanup(proxy.terminate)
        for _ in range(100):
            with contextlib.suppress(FetchError):
                if fetch("GET", f"{self.public}/readyz").status == 200:
                    return
            time.sleep(0.1)
        self.fail((self.folder / "errors").read_text())

    def test_a_tool_call_and_the_hidden_path(self):
        with Client(f"{self.public}/mcp", self.agent) as client:
            self.assertIn("summary", client.call("get_settings", {})["structuredContent"])
        secret = json.loads((self.data / local.RUNNING).read_bytes())["secret"]
        headers, body = {"Authorization": f"Bearer {secret}"}, b'{"command": "signin"}'
        self.assertEqual(fetch("POST", f"{self.url}/local", headers, body).status, 200)
        for path in ("/local", "/local?a", "/%6cocal", "//local"):
            self.assertEqual(fetch("POST", self.public + path, headers, body).status, 404, path)

    def test_signing_in_and_events_as_they_happen(self):
        link = local.perform(self.gate, {"command": "signin"})
        self.assertTrue(link.startswith(self.public))
        cookie = fetch("GET", link).headers["set-cookie"]
        self.assertIn("; Secure", cookie)
        browser = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=3)
        self.addCleanup(browser.close)
        browser.request("GET", "/console/events", headers={"Cookie": cookie.partition(";")[0]})
        with browser.getresponse() as events:
            self.assertEqual(events.status, 200)
            first, _ = events.readline(), events.readline()
            self.token("noor", "member")  # so the log grows
            self.assertGreater(int(events.readline()[5:]), int(first[5:]))

    def test_a_phone_call_with_signed_webhooks_and_a_websocket(self):
        id, call, session = self.talking()
        self.assertTrue(session.url.startswith(f"wss://127.0.0.1:{self.port}/"))
        self.assertIn("cancel", self.greeting)
        session.speak("Your subscription has been cancelled. The reference number is CX12345.")
        self.assertEqual([call.next()[0], call.next()[0]], ["said", "ended"])
        self.assertEqual(self.when_over(id)["status"], "succeeded")


class Nginx(Proxied, WholeCase):
    def command(self, remit):
        site = adapted(
            "nginx.conf",
            {
                "listen 443": f"listen 127.0.0.1:{self.port}",
                "/etc/ssl/remit": str(CERTIFICATES),
                "127.0.0.1:8765": remit,
            },
        )
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        alone = f"daemon off; master_process off; pid {self.folder}/pid; events {{}}"
        (self.folder / "nginx.conf").write_text(
            f"{alone} http {{ access_log off; {paths}\n{site} }}"
        )
        return ["nginx", "-e", "stderr", "-c", self.folder / "nginx.conf"]


class Caddy(Proxied, WholeCase):
    line = "media"

    def command(self, remit):
        address = f"{self.public} {{\nbind 127.0.0.1\ntls {CERTIFICATE} {KEY}"
        site = adapted("Caddyfile", {"{$REMIT_DOMAIN} {": address, "remit:8765": remit})
        alone = "{\nadmin off\nauto_https off\ngrace_period 100ms\n}\n"
        (self.folder / "Caddyfile").write_text(alone + site)
        return ["caddy", "run", "--config", self.folder / "Caddyfile"]


if __name__ == "__main__":
    unittest.main()
