"""Remit: an MCP server through which an assistant acts for a person, within their limits."""

import argparse
import contextlib
import gc
import importlib
import json
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import config as configuration
import models
from audit import Damaged
from gate import notify, settings_file, tools
from gate.callers import ROLES, SERVER
from gate.desk import Config, Finding
from gate.log import Log
from gate.road import Gate
from models.chat import ModelError
from protocol.catalog import ToolError
from protocol.schema import Invalid, parse
from storage import InUse, Unwritable
from storage.folder import claim
from storage.items import FolderShelf, Items
from storage.places import Place, Shared, in_aws, in_folder
from web import console, health, local, mcp, signin
from web.options import Limits, ServerOptions
from web.site import Site
from wire.serve import BODY_BYTES_MAX, Server

DESKS = ("books", "payments", "calls")
CURL_TOKEN_DAYS = 7
OTHERS = "Once installed, `remit client`, `host`, `audit` and `books` run the other programs."

log = logging.getLogger("remit")


class Running(NamedTuple):
    gate: Gate
    site: Site


def desk_modules() -> dict[str, ModuleType]:
    return {name: importlib.import_module(f"{name}.desk") for name in DESKS}


@contextlib.contextmanager
def open_gate(config: Config, url: str, clock: Callable[[], float] = time.time) -> Iterator[Gate]:
    with contextlib.ExitStack() as stack:
        if "storage" in config.sections:
            stack.enter_context(claim(config.data))  # for this server's snapshot and its port
            place = stack.enter_context(
                in_aws(parse(Shared, config.sections["storage"], "storage"))
            )
        else:
            place = stack.enter_context(in_folder(config.data))
        secrets = configuration.secrets_in(config.environment)
        gate = Gate(
            Log(place.lines, FolderShelf(config.data), clock, secrets),
            Items(place.items),
            os.urandom,
            url,
        )
        gate.install(tools.open_desk(gate)._replace(timers=[partial(keep_up, gate, place)]))
        yield gate


def keep_up(gate: Gate, place: Place) -> None:
    """What the gate does by itself, at the start and then each second."""
    place.beat(gate.server)
    gate.log.catch_up()
    gate.adopt(place.has_died)
    gate.expire()
    gate.people.forget_expired()
    gate.log.snapshot()


@contextlib.contextmanager
def serving(
    config: Config, port: int | None = None, clock: Callable[[], float] = time.time
) -> Iterator[Running]:
    """A whole Remit, answering until the block ends."""
    options = ServerOptions.of(config)
    limits = parse(Limits, config.sections.get("limits", {}), "limits")
    with contextlib.ExitStack() as stack:
        gate = stack.enter_context(open_gate(config, "", clock))
        server = stack.enter_context(
            listen(options if port is None else replace(options, port=port))
        )
        gate.url = address(options, server.server_port)
        stack.callback(gate.log.close)
        models.configured(config.sections, config.environment)  # a mistake shows at the start
        open_desks(gate, config, options, stack)
        site = Site(gate, config, limits, server.server_port)
        for part in (mcp, console, local):
            part.mount(site)
        server.handle = health.Watched(site)
        server.body_bytes_max = lambda request: site.upload_bytes_max(request) or BODY_BYTES_MAX
        server.start()
        stack.callback(server.stop)
        stack.enter_context(ticking(gate))
        yield Running(gate, site)


def address(options: ServerOptions, port: int) -> str:
    return (options.public_url or options.local_url(port)).rstrip("/")


def listen(options: ServerOptions) -> Server:
    try:
        return Server(options.host, options.port)
    except OSError as error:
        where = f"{options.host}:{options.port}"
        raise Invalid(f"cannot listen on {where} ({error.strerror}). Try --port 0.") from None


def open_desks(
    gate: Gate, config: Config, options: ServerOptions, stack: contextlib.ExitStack
) -> None:
    modules = desk_modules()
    real = {name for name, module in modules.items() if module.is_real(gate, config)}
    demos = not real if options.demos is None else options.demos
    for name, module in modules.items():
        if name in real or demos:
            desk = module.open_desk(gate, config, name not in real)
            gate.install(desk)
            for closer in desk.closers:
                stack.callback(closer)
    if config.has_file:
        settings_file.follow(gate, config.sections, off=set(DESKS) - set(gate.desks))
    if "notify" in config.sections:
        gate.notify = notify.configured(config)
    for timer in gate.desks["gate"].timers:
        timer()


@contextlib.contextmanager
def ticking(gate: Gate) -> Iterator[None]:
    timers = [timer for desk in gate.desks.values() for timer in desk.timers]
    stopping = threading.Event()

    def tick() -> None:
        while not stopping.wait(1):
            for timer in timers:
                try:
                    timer()
                except Unwritable:
                    pass  # reported once, when writes stopped
                except Exception:
                    log.exception("A timer failed")

    thread = threading.Thread(target=tick, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def serve(config: Config, port: int | None) -> int:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    if ServerOptions.of(config).one_core:
        keep_to_one_core()
    gc.disable()  # what start-up loads is there to stay, so no collection need ever walk it
    with serving(config, port) as (gate, site):
        gc.freeze()
        gc.enable()
        print(greeting(gate, site), flush=True)
        while not stopping.wait(0.5):  # Windows delivers Ctrl+C only between waits
            pass
    return 0


def keep_to_one_core() -> None:
    """Python runs one thread at a time, and handing its lock between cores is slow."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # a sandbox may forbid it
            cores = sorted(os.sched_getaffinity(0))
            os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])


def greeting(gate: Gate, site: Site) -> str:
    desks = [f"{d.name}{' (demo)' * d.demo}" for d in gate.desks.values() if d.name != "gate"]
    opening = f"Remit is serving {site.local_url}/mcp with {', '.join(desks)}."
    if site.config.sections.get("log", {}).get("format") == "json":
        # This output goes to a log store, which is no place for a credential.
        return json.dumps({"level": "INFO", "message": f"{opening} To sign in, run `signin`."})
    owner = gate.people.owner()
    token = gate.people.issue(SERVER, "curl", owner, "agent", seconds=CURL_TOKEN_DAYS * 86_400)
    body = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_settings"}}'
    quoted = '"' + body.replace('"', '\\"') + '"' if sys.platform == "win32" else f"'{body}'"
    return (
        f"{opening}\nIts data is in {site.config.data}\n\n"
        f"Sign in (the link works once):\n  {signin.link(gate, SERVER, owner)}\n\n"
        f"Or call it as your assistant would (the token lasts {CURL_TOKEN_DAYS} days):\n"
        f'  curl -s {site.local_url}/mcp -H "Authorization: Bearer {token}"'
        f' -H "Content-Type: application/json" -d {quoted}\n'
    )


def check(config: Config) -> int:
    findings = [finding for desk in desk_modules().values() for finding in desk.check(config)]
    findings += check_own_services(config)
    for service, well, words in findings:
        print(f"{'ok   ' if well else 'FAULT'} {service}: {words}")
    if not findings:
        print("No outside service is configured, so there is nothing to check.")
    return 0 if all(finding.well for finding in findings) else 1


def check_own_services(config: Config) -> Iterator[Finding]:
    def storage() -> None:
        with in_aws(parse(Shared, config.sections["storage"], "storage")) as place:
            place.lines.line(1), place.items.read("nothing")

    model = models.configured(config.sections, config.environment)
    trials = {"model": model and model.probe, "storage": "storage" in config.sections and storage}
    for service, trial in trials.items():
        try:
            if callable(trial):
                trial()
                yield Finding(service, True, "it answers, and accepts the credentials")
        except (ModelError, OSError) as error:
            yield Finding(service, False, str(error))


def run_errand(config: Config, errand: local.Errand) -> int:
    options = ServerOptions.of(config)
    try:
        with open_gate(config, address(options, options.port)) as gate:
            print(local.perform(gate, errand))
    except InUse:
        print(local.ask_server(config.data, errand))
    return 0


def port_number(text: str) -> int:
    return ServerOptions(port=int(text)).port


def command_line() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--data", type=Path, metavar="DIR", help="the data folder")
    common.add_argument("--config", type=Path, metavar="FILE.toml", help="the settings file")
    parser = argparse.ArgumentParser(description=__doc__, epilog=OTHERS, parents=[common])
    parser.add_argument("--port", type=port_number, metavar="N", help="0 takes any free port")
    parser.add_argument(
        "--books", type=Path, nargs="+", default=[], metavar="FILE",
        help="ledgers, account lists, budgets and checklists, in any order",
    )  # fmt: skip
    parser.add_argument("--stdio", action="store_true", help="speak MCP on stdin and stdout")
    commands = parser.add_subparsers(dest="command", title="commands (with none, Remit serves)")

    def command(name: str, words: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[common], help=words, description=words)

    command("check", "try each configured service without spending anything")
    token = command("token", "print a new bearer token")
    token.add_argument("name", help="the person, or with --role agent or --for, the token's name")
    token.add_argument("--role", required=True, choices=("agent", *ROLES))
    token.add_argument("--for", dest="person", help="whose it is (for an agent: the owner's)")
    command("revoke", "revoke a credential").add_argument("name", help="its name or its id")
    command("signin", "print a sign-in link").add_argument("name", nargs="?", help="the person")
    return parser


@contextlib.contextmanager
def reporting() -> Iterator[None]:
    """Ends the program with status 1 and the cause, where the cause is the user's to put right."""
    try:
        yield
    except Damaged as error:
        sys.exit(f"Remit cannot start, because the log is damaged: {error}")
    except (Invalid, ToolError, InUse, Unwritable, OSError) as error:
        sys.exit(f"Remit: {error}")


def main(arguments: list[str] | None = None) -> int:
    options = command_line().parse_args(arguments)
    with reporting():
        path, data = getattr(options, "config", None), getattr(options, "data", None)
        config = configuration.read(path, data, options.books, DESKS)
        configuration.start_logging(config)
        if options.stdio:
            from web import stdio

            return stdio.serve(config, options.port, serving)
        if options.command is None:
            return serve(config, options.port)
        if options.command == "check":
            return check(config)
        given = {name: getattr(options, name, None) for name in local.Errand.__annotations__}
        return run_errand(config, parse(local.Errand, given, ""))


if __name__ == "__main__":
    sys.exit(main())
