"""The `[server]` and `[limits]` sections of the settings file."""

from dataclasses import dataclass
from urllib.parse import urlsplit


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 8765
    public_url: str | None = None  # where people and clients reach Remit, behind a proxy or tunnel
    demos: bool | None = None  # unless set, they run only while no desk is real

    def __post_init__(self) -> None:
        url = urlsplit(self.public_url or "http://localhost")
        if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
            raise ValueError("public_url is a scheme and a host, such as https://remit.example")


@dataclass(frozen=True)
class Limits:
    requests_per_minute: int = 600  # for each credential; 0 turns it off
