"""An MCP client for any server: both eras, JSON and SSE, over HTTP and stdio.

    with Client("http://127.0.0.1:8765/mcp", token) as client:
        print(client.call("cash_runway")["structuredContent"])

It needs only the standard library, so it can be copied alone. Threads may share one client. A
request that may have reached the server is never sent again.
"""

import argparse
import base64
import contextlib
import http.client
import itertools
import json
import os
import queue
import re
import selectors
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

MODERN, LEGACY = "2026-07-28", ("2025-11-25", "2025-06-18", "2025-03-26")
META = "io.modelcontextprotocol/"
INFO = {"name": "remit-client", "version": "0.2.1"}
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
METHOD_NOT_FOUND, INTERNAL_ERROR, UNSUPPORTED_VERSION = -32601, -32603, -32022
MESSAGE_BYTES_MAX = 64 << 20
ROUNDS_MAX = 1_000  # of pages, questions or reconnections, for one request
PROBE_SECONDS = 10  # an older stdio server may meet `server/discover` with silence

Json = dict[str, Any]
Messages = Generator[Json, None, None]


class McpError(Exception):
    """A JSON-RPC error, or an HTTP refusal. A tool's own failure is a result with `isError`."""

    def __init__(self, message: str, code: int = 0, data: Any = None, status: int = 0) -> None:
        super().__init__(message)
        self.code, self.data, self.status = code, data, status


class Exchange(NamedTuple):
    request: Json
    reply: Json
    seconds: float


class Client:
    """`server` is a URL, or a command to start. Without `version`, the newest shared one is used.

    `trace` sees each request with its reply, and `notified` each notification. `elicit` answers
    the server's questions: it takes their params and returns `{"action": ..., "content": ...}`.
    """

    def __init__(
        self,
        server: str | Sequence[str],
        token: str | None = None,
        *,
        version: str | None = None,
        trace: Callable[[Exchange], None] | None = None,
        notified: Callable[[Json], None] | None = None,
        elicit: Callable[[Json], Json] | None = None,
        seconds: float = 60,
    ) -> None:
        self.token, self.version, self.seconds = token, version, seconds
        self.trace, self.notified, self.elicit = trace, notified, elicit
        self._transport = Http(server) if isinstance(server, str) else Stdio(server)
        self._capabilities: Json = {"elicitation": {"form": {}, "url": {}}} if elicit else {}
        self._ids, self._opening, self._open = itertools.count(1), threading.Lock(), False
        self._mirrored: dict[str, dict[str, tuple[str, ...]]] = {}  # by tool, then by header

    def list_tools(self) -> list[Json]:
        tools = self.pages("tools/list", "tools")
        if self.version != MODERN or isinstance(self._transport, Stdio):
            return tools
        mirrored = {tool["name"]: _mirrored(tool.get("inputSchema", {})) for tool in tools}
        self._mirrored = {name: paths for name, paths in mirrored.items() if paths is not None}
        return [tool for tool in tools if tool["name"] in self._mirrored]

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Json:
        """The whole result: `content`, and perhaps `structuredContent` and `isError`."""
        return self.request("tools/call", {"name": tool, "arguments": dict(arguments or {})})

    def read_resource(self, uri: str) -> list[Json]:
        return list(self.request("resources/read", {"uri": uri})["contents"])

    def get_prompt(self, name: str, arguments: Mapping[str, str] | None = None) -> list[Json]:
        params = {"name": name, "arguments": dict(arguments or {})}
        return list(self.request("prompts/get", params)["messages"])

    def pages(self, method: str, member: str) -> list[Json]:
        """Every item of a list, such as `pages("resources/list", "resources")`."""
        items: list[Json] = []
        params: Json = {}
        for _ in range(ROUNDS_MAX):
            page = self.request(method, params)
            items += page[member]
            if page.get("nextCursor") is None:  # an empty string is a real cursor
                return items
            params = {"cursor": page["nextCursor"]}
        raise McpError(f"{method} has over {ROUNDS_MAX:,} pages.")

    def request(self, method: str, params: Json | None = None) -> Json:
        """Any request's result, once the questions that the server has about it are answered."""
        retry: Json = {}
        for _ in range(ROUNDS_MAX):
            result = self._in_session(method, (params or {}) | retry)
            kind = result.get("resultType", "complete")
            if kind == "complete":
                return result
            if kind != "input_required":
                raise McpError(f"The server sent a result of the unknown type {kind}.")
            retry = {"requestState": result["requestState"]} if "requestState" in result else {}
            if asked := result.get("inputRequests"):
                retry["inputResponses"] = {key: self._answer(each) for key, each in asked.items()}
        raise McpError(f"The server asked over {ROUNDS_MAX:,} questions.")

    def close(self) -> None:
        self._transport.close(self._headers({}))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _in_session(self, method: str, params: Json) -> Json:
        self._connect()
        try:
            return self._exchange(method, params)
        except McpError as error:
            if error.status != 404 or not self._transport.session:
                raise
        self._transport.session, self._open = "", False  # it was forgotten, so nothing ran
        self._connect()
        return self._exchange(method, params)

    def _connect(self) -> None:
        with self._opening:
            if not self._open:
                self.version = self.version or self._discover()
                if self.version != MODERN:
                    self._initialize()
                self._open = True

    def _discover(self) -> str:
        self.version, offered = MODERN, []
        try:
            probe = PROBE_SECONDS if isinstance(self._transport, Stdio) else None
            offered = self._exchange("server/discover", {}, probe).get("supportedVersions", [])
        except McpError as error:
            if error.status in (401, 403, 421, 429):
                raise
            if error.code == UNSUPPORTED_VERSION:
                offered = (error.data or {}).get("supported", [])
        except TimeoutError:
            if probe is None:
                raise
        finally:
            self.version = None
        return next((known for known in (MODERN, *LEGACY) if known in offered), LEGACY[0])

    def _initialize(self) -> None:
        params = {"protocolVersion": self.version, "capabilities": self._capabilities}
        agreed = self._exchange("initialize", params | {"clientInfo": INFO}).get("protocolVersion")
        if agreed not in LEGACY:
            raise McpError(f"The server speaks {agreed}, which this client does not.")
        self.version = agreed
        self._tell({"method": "notifications/initialized"})
        if self._transport.session and (self.elicit or self.notified):
            opened = threading.Event()
            threading.Thread(target=self._listen, args=(opened,), daemon=True).start()
            opened.wait(1)  # some servers send no headers until they have something to say

    def _listen(self, opened: threading.Event) -> None:
        """A legacy server may also speak outside any request, on a stream of its own."""
        with contextlib.suppress(OSError, McpError):
            if isinstance(self._transport, Http):
                for message in self._transport.fetch(
                    "GET", None, self._headers({}), None, {}, opened
                ):
                    self._hear(message)
        opened.set()

    def _exchange(self, method: str, params: Json, seconds: float | None = None) -> Json:
        id, meta = next(self._ids), dict(params.get("_meta", {}))
        if self.notified and method == "tools/call":
            meta["progressToken"] = id
        if self.version == MODERN:
            meta[META + "protocolVersion"], meta[META + "clientInfo"] = MODERN, INFO
            meta[META + "clientCapabilities"] = self._capabilities
        params = params | {"_meta": meta} if meta else params
        request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        started = time.perf_counter()
        reply = self._reply_to(request, seconds or self.seconds)
        status = reply.pop("status", 0)
        if self.trace:
            self.trace(Exchange(request, reply, time.perf_counter() - started))
        if isinstance(result := reply.get("result"), dict):
            return result
        error = reply["error"] if isinstance(reply.get("error"), dict) else {}
        words = error.get("message", "The reply has no result.")
        raise McpError(words, error.get("code", 0), error.get("data"), status)

    def _reply_to(self, request: Json, seconds: float) -> Json:
        messages = self._transport.send(request, self._headers(request), seconds)
        with contextlib.closing(messages):
            for message in messages:
                if "method" not in message and message.get("id") in (request["id"], None):
                    return message
                self._hear(message)
        raise ConnectionError("The server closed the connection before it replied.")

    def _hear(self, message: Json) -> None:
        if "method" in message and "id" in message:
            self._serve(message)
        elif "method" in message and self.notified:
            self.notified(message)

    def _serve(self, request: Json) -> None:
        """Before 2026-07-28, a server asks its questions as requests of its own."""
        try:
            reply = {"result": self._answer(request)}
        except McpError as error:
            reply = {"error": {"code": error.code or INTERNAL_ERROR, "message": str(error)}}
        self._tell({"id": request["id"], **reply})

    def _answer(self, request: Json) -> Json:
        if request["method"] == "ping":
            return {}
        if request["method"] != "elicitation/create" or not self.elicit:
            raise McpError(f"This client does not answer {request['method']}.", METHOD_NOT_FOUND)
        answer = self.elicit(request["params"])
        fields = request["params"].get("requestedSchema", {}).get("properties")
        if fields and answer["action"] == "accept":
            defaults = {name: each["default"] for name, each in fields.items() if "default" in each}
            return answer | {"content": defaults | answer.get("content", {})}
        return answer

    def _tell(self, message: Json) -> None:
        list(self._transport.send({"jsonrpc": "2.0", **message}, self._headers({}), self.seconds))

    def _headers(self, request: Json) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        method, params = request.get("method", ""), request.get("params", {})
        if self.version and method != "initialize":
            headers["MCP-Protocol-Version"] = self.version
        if self.version != MODERN or not method:
            return headers
        copied = {"Mcp-Method": method, "Mcp-Name": params.get(NAMED_BY.get(method, "taskId"))}
        if method == "tools/call":
            for header, path in self._mirrored.get(params["name"], {}).items():
                value = params["arguments"]
                for name in path:
                    value = value.get(name) if isinstance(value, dict) else None
                copied[f"Mcp-Param-{header}"] = value
        return headers | {k: _header_value(v) for k, v in copied.items() if v is not None}


class Http:
    """Streamable HTTP, on connections that are kept for the next request."""

    def __init__(self, url: str) -> None:
        self._url, self.session = urlsplit(url), ""
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("A server's URL starts with http:// or https:// and a host.")
        self._idle: queue.LifoQueue[http.client.HTTPConnection] = queue.LifoQueue()

    def send(self, message: Json, headers: dict[str, str], seconds: float) -> Messages:
        """Post a message and yield what comes back, resuming a stream that the server paused."""
        cursor: dict[str, str] = {}
        yield from self.fetch("POST", json.dumps(message).encode(), headers, seconds, cursor)
        for _ in range(ROUNDS_MAX):
            if "id" not in cursor or headers.get("MCP-Protocol-Version") == MODERN:
                return
            retry = cursor.get("retry", "")
            time.sleep(min(int(retry) / 1000 if retry.isdecimal() else 1, seconds))
            resuming = headers | {"Last-Event-ID": cursor.pop("id")}
            yield from self.fetch("GET", None, resuming, seconds, cursor)

    def close(self, headers: dict[str, str]) -> None:
        if self.session:
            with contextlib.suppress(OSError, McpError):
                list(self.fetch("DELETE", None, headers, 5, {}))
        while not self._idle.empty():
            self._idle.get().close()

    def fetch(
        self,
        verb: str,
        body: bytes | None,
        headers: dict[str, str],
        seconds: float | None,
        cursor: dict[str, str],
        opened: threading.Event | None = None,
    ) -> Messages:
        headers = headers | {"Accept": "application/json, text/event-stream"}
        headers |= {"Content-Type": "application/json"} if body else {}
        headers |= {"Mcp-Session-Id": self.session} if self.session else {}
        target = (self._url.path or "/") + (f"?{self._url.query}" if self._url.query else "")
        connection, reusable = self._connection(seconds), False
        try:
            connection.request(verb, target, body, headers)
            with connection.getresponse() as reply:
                self.session = reply.getheader("Mcp-Session-Id", self.session)
                if opened:
                    opened.set()
                if reply.headers.get_content_type() == "text/event-stream":
                    yield from map(_decode, _events(reply, cursor))
                    return
                content = reply.read(MESSAGE_BYTES_MAX)
                reusable = reply.isclosed()
                if reply.status >= 300:
                    yield _refusal(reply.status, reply.reason, content)
                elif content and reply.status != 202:
                    yield _decode(content)
        except http.client.HTTPException as error:
            raise ConnectionError(f"{self._url.hostname} gave no whole reply: {error!r}") from None
        finally:
            self._idle.put(connection) if reusable else connection.close()

    def _connection(self, seconds: float | None) -> http.client.HTTPConnection:
        with contextlib.suppress(queue.Empty), selectors.DefaultSelector() as selector:
            connection = self._idle.get_nowait()
            if connection.sock:
                selector.register(connection.sock, selectors.EVENT_READ)
                if not selector.select(0):  # an idle socket is readable once the server closes it
                    connection.sock.settimeout(seconds)
                    return connection
            connection.close()
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        return kind(self._url.netloc.rpartition("@")[2], timeout=seconds)


class Stdio:
    """A child process that reads and writes one message a line."""

    session = ""

    def __init__(self, command: Sequence[str]) -> None:
        if not command:
            raise ValueError("The server's command is empty.")
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._child.stdin and self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._turn = threading.RLock()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, message: Json, headers: dict[str, str], seconds: float) -> Messages:
        with self._turn:
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()
            while "method" in message and "id" in message:
                try:
                    line = self._lines.get(timeout=seconds)
                except queue.Empty:
                    raise TimeoutError(f"The server was silent for {seconds} seconds.") from None
                if not line:
                    return self._lines.put(line)
                yield _decode(line)

    def close(self, headers: dict[str, str]) -> None:
        for stop in (self._input.close, self._child.terminate, self._child.kill):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                stop()
                self._child.wait(5)
                return

    def _read(self) -> None:
        with self._output:
            for line in filter(bytes.strip, self._output):
                self._lines.put(line)
        self._lines.put(b"")


def _events(reply: http.client.HTTPResponse, cursor: dict[str, str]) -> Iterator[str]:
    """The data of each server-sent event. `cursor` keeps the latest `id` and `retry`."""
    lines: list[str] = []
    while line := reply.readline(MESSAGE_BYTES_MAX).decode(errors="replace"):
        field, colon, value = line.rstrip("\r\n").partition(":")
        if field == "data":
            lines.append(value)
        elif field in ("id", "retry"):
            cursor[field] = value.removeprefix(" ")
        elif not field and not colon:
            if text := "\n".join(lines).strip():
                yield text
            lines = []


def _decode(content: bytes | str) -> Json:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(content), dict):
            return message
    raise McpError(f"The server sent something that is not JSON-RPC: {content[:80]!r}")


def _refusal(status: int, reason: str, content: bytes) -> Json:
    """An HTTP error as a reply, whether or not its body is one."""
    error: object = reason
    with contextlib.suppress(McpError):
        error = _decode(content).get("error", reason)
    if not isinstance(error, dict):
        error = {"message": f"HTTP {status}: {error}"}
    return {"jsonrpc": "2.0", "error": error, "status": status}


def _mirrored(schema: Json) -> dict[str, tuple[str, ...]] | None:
    """The path to each argument that `x-mcp-header` marks, or None if a mark is not legal."""
    found: dict[str, tuple[str, ...]] = {}
    nodes: list[tuple[Any, tuple[str, ...] | None]] = [(schema, ())]
    for node, path in nodes:
        if isinstance(node, list):
            nodes += [(item, None) for item in node]
        for key, value in node.items() if isinstance(node, dict) else ():
            if key == "properties" and isinstance(value, dict):
                nodes += [(v, None if path is None else (*path, k)) for k, v in value.items()]
            elif key == "x-mcp-header":
                token = isinstance(value, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", value, re.A)
                plain = node.get("type") in ("string", "integer", "boolean")
                if not (token and plain and path) or value.lower() in map(str.lower, found):
                    return None
                found[value] = path
            elif key not in ("default", "const", "enum", "examples"):
                nodes.append((value, None))
    return found


def _header_value(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    wrapped = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not wrapped:
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Use any MCP server from the shell.")
    option, environment = parser.add_argument, os.environ.get
    default_url = environment("REMIT_URL", "http://127.0.0.1:8765/mcp")
    option("--url", default=default_url, help="default: $REMIT_URL, or Remit's usual address")
    option("--token", default=environment("REMIT_TOKEN"), help="default: $REMIT_TOKEN")
    option("--stdio", metavar="COMMAND", help="start this server instead of using a URL")
    option("--revision", choices=(MODERN, *LEGACY), help="default: the newest that both speak")
    option("--json", action="store_true", help="print the result as the server sent it")
    option("--trace", action="store_true", help="print each request and reply on stderr")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="list the tools")
    for name, words in (("call", "call a tool"), ("prompt", "get a prompt")):
        command = commands.add_parser(name, help=words)
        command.add_argument("name")
        command.add_argument("arguments", nargs="?", default="{}", metavar="JSON")
    commands.add_parser("read", help="read a resource, or list them").add_argument("uri", nargs="?")
    return parser


def perform(client: Client, options: argparse.Namespace) -> tuple[Any, list[str]]:
    """The result of a command, and its lines for a person."""
    if options.command == "list":
        tools = client.list_tools()
        return tools, [f"{_signature(tool)}\n    {tool.get('description', '')}" for tool in tools]
    if options.command == "read" and options.uri:
        contents = client.read_resource(options.uri)
        return contents, [_words(each) for each in contents]
    if options.command == "read":
        resources = client.pages("resources/list", "resources")
        return resources, [
            f"{each['uri']}\n    {each.get('description', '')}" for each in resources
        ]
    try:
        arguments = json.loads(options.arguments)
    except ValueError as error:
        raise ValueError(f"The arguments are not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise ValueError("""The arguments are a JSON object, such as '{"limit": 3}'.""")
    if options.command == "prompt":
        messages = client.get_prompt(options.name, arguments)
        return messages, [_words(message["content"]) for message in messages]
    client.list_tools()  # which says what must travel in headers
    result = client.call(options.name, arguments)
    lines = [_words(block) for block in result.get("content", [])]
    if "structuredContent" in result:
        structured = result["structuredContent"]
        lines = [line for line in lines if not _spells(line, structured)]
        lines.append(json.dumps(structured, indent=2, ensure_ascii=False))
    return result, lines


def _signature(tool: Json) -> str:
    schema = tool.get("inputSchema", {})
    names = (n + "?" * (n not in schema.get("required", ())) for n in schema.get("properties", ()))
    return f"{tool['name']}({', '.join(names)})"


def _words(block: Json) -> str:
    return str(block.get("text", f"[{block.get('mimeType') or block.get('type')}]"))


def _spells(text: str, value: object) -> bool:
    with contextlib.suppress(ValueError):
        return bool(json.loads(text) == value)
    return False


def _show(exchange: Exchange) -> None:
    request, reply, seconds = exchange
    print(f"> {json.dumps(request)}\n< {json.dumps(reply)} {seconds:.3f} s", file=sys.stderr)


def main(arguments: list[str] | None = None) -> int:
    """Exit 0 on a result, 1 on a tool's own failure, and 2 if the request itself failed."""
    options = command_line().parse_args(arguments)
    try:
        server = shlex.split(options.stdio, posix=os.name != "nt") if options.stdio else options.url
        trace = _show if options.trace else None
        with Client(server, options.token, version=options.revision, trace=trace) as client:
            result, lines = perform(client, options)
    except (McpError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    except OSError as error:
        print(f"{options.stdio or options.url} did not answer: {error}", file=sys.stderr)
        return 2
    text = json.dumps(result, indent=2) if options.json else "\n".join(lines)
    text = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "", text)  # a server does not drive the terminal
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return int(options.command == "call" and bool(result.get("isError")))


if __name__ == "__main__":
    sys.exit(main())
