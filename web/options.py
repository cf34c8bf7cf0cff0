"""The `[server]` and `[limits]` sections of the settings file."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gate.desk import Config
from protocol.schema import parse

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
REDIRECT_URIS_MAX = 10
PUBLIC_URL = r"https?://(?:[A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?/?"


@dataclass(frozen=True)
class ClientOptions:
    """An OAuth client that is registered by hand: `[server.clients.ID]`."""

    name: str
    redirect_uris: tuple[str, ...] = ()
    secret_from: str | None = None  # the environment variable that holds its secret

    def __post_init__(self) -> None:
        if len(self.redirect_uris) > REDIRECT_URIS_MAX:
            raise ValueError(f"a client may have {REDIRECT_URIS_MAX} redirect URIs")
        for uri in self.redirect_uris:
            url = urlsplit(uri)
            plain = re.fullmatch(PUBLIC_URL + r"(?:(?<=/)[!-~]*|\?[!-~]*)?", uri) and "#" not in uri
            if not (plain and (url.scheme == "https" or url.hostname in LOOPBACK_HOSTS)):
                raise ValueError("a redirect URI is https, or http on localhost, with no fragment")


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 8765
    public_url: str | None = None  # where people and clients reach Remit, behind a proxy or tunnel
    demos: bool | None = None  # unless set, they run only while no desk is real
    one_core: bool = True  # on Linux, keep all threads on one core
    clients: dict[str, ClientOptions] = field(default_factory=dict)
    challenge: bool = True  # whether a 401 from /mcp carries WWW-Authenticate

    def __post_init__(self) -> None:
        if not 0 <= self.port < 1 << 16:
            raise ValueError("port is from 0 to 65535")
        if self.public_url is not None and not re.fullmatch(PUBLIC_URL, self.public_url):
            raise ValueError("public_url is a scheme and a host, such as https://remit.example")

    @classmethod
    def of(cls, config: Config) -> "ServerOptions":
        options: ServerOptions = parse(cls, config.sections.get("server", {}), "server")
        return options

    def local_url(self, port: int) -> str:
        """Where a program on this computer finds the server."""
        host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@dataclass(frozen=True)
class Limits:
    requests_per_minute: int = 600  # for each credential; 0 turns it off
