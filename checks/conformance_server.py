"""The real protocol and door around the tools that the official conformance suite asks for.

The suite cannot send a token, so this adds one to each request. It listens only on loopback.
"""

import base64
import contextlib
import io
import itertools
import secrets
import tempfile
import threading
import time
import wave
from pathlib import Path
from typing import Annotated, Literal

import server
from gate.callers import SERVER
from gate.desk import Config
from gate.operations import iso
from protocol import questions, tasks
from protocol.catalog import Offer, ToolError, prompt, resource, tool
from protocol.exchange import Exchange, Questions
from protocol.schema import Shape
from web import mcp
from web.options import Limits
from web.site import Site
from wire.serve import Server

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
IMAGE = {"type": "image", "data": PIXEL, "mimeType": "image/png"}
TEXT, ROOTS = {"type": "string"}, {"method": "roots/list", "params": {}}
NAME = questions.form("What is your name?", {"name": TEXT})
CONFIRM = questions.form("Please confirm", {"ok": {"type": "boolean"}})
RICH_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {
        "address": {
            "$anchor": "addressDef",
            "type": "object",
            "properties": {"street": TEXT, "city": TEXT},
        }
    },
    "properties": {"name": TEXT, "address": {"$ref": "#/$defs/address"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


def say(words):
    return [{"type": "text", "text": str(words)}]


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Hi"}}


def sample(words):
    messages = [{"role": "user", "content": say(words)[0]}]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}}


def asking(exchange, words="", **requests):
    """The questions, until all have answers; then the answers."""
    if requests.keys() - exchange.answers.keys():
        return Questions(requests, "asked")
    return say(f"{words} {exchange.answers}")


def titled(*values):
    return [{"const": value, "title": value.title()} for value in values]


class Fixture:
    def __init__(self, site, jobs):
        self.site, self.jobs, self.numbers = site, jobs, itertools.count()

    @tool("read")
    def test_simple_text(self):
        """Text."""
        return say("This is a simple text response for testing.")

    @tool("read")
    def test_image_content(self):
        """An image."""
        return [IMAGE]

    @tool("read")
    def test_audio_content(self):
        """A moment of silence."""
        with wave.open(sound := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 2, 8000, 0, "NONE", ""))
            writer.writeframes(bytes(16))
        encoded = base64.b64encode(sound.getvalue()).decode()
        return [{"type": "audio", "data": encoded, "mimeType": "audio/wav"}]

    @tool("read")
    def test_embedded_resource(self):
        """A resource."""
        return [embedded("test://embedded-resource")]

    @tool("read")
    def test_multiple_content_types(self):
        """One of each."""
        return [*say("Several:"), IMAGE, embedded("test://mixed-content-resource")]

    @tool("read")
    def test_error_handling(self):
        """A failure."""
        raise ToolError("This tool intentionally returns an error for testing")

    @tool("read")
    def test_tool_with_progress(self, exchange: Exchange):
        """Three steps."""
        for done in (0, 50, 100):
            yield exchange.progress(done, 100)
            time.sleep(0.02)  # the official client drops progress that arrives with the result
        return say("Done.")

    @tool("read")
    def test_tool_with_logging(self, exchange: Exchange):
        """Three log messages."""
        for words in ("Tool execution started", "Tool processing data", "Tool execution completed"):
            yield exchange.log("info", words)
        return say("Done.")

    @tool("read")
    def test_logging_tool(self, exchange: Exchange):
        """Logs only when asked to."""
        return (yield from self.test_tool_with_logging(exchange))

    @tool("read")
    def test_sampling(self, exchange: Exchange, prompt: str):
        """Asks the client's model."""
        return asking(exchange, "LLM response:", sampled=sample(prompt))

    @tool("read")
    def test_elicitation(self, exchange: Exchange, message: str):
        """Asks the person."""
        return asking(exchange, who=questions.form(message, {"username": TEXT, "email": TEXT}))

    @tool("read")
    def test_elicitation_sep1034_defaults(self, exchange: Exchange):
        """A form with defaults."""
        fields = {
            "name": TEXT | {"default": "John Doe"},
            "age": {"type": "integer", "default": 30},
            "score": {"type": "number", "default": 95.5},
            "status": TEXT | {"enum": ["active", "inactive", "pending"], "default": "active"},
            "verified": {"type": "boolean", "default": True},
        }
        return asking(exchange, details=questions.form("Check these.", fields))

    @tool("read")
    def test_elicitation_sep1330_enums(self, exchange: Exchange):
        """A form with each kind of choice."""
        options = TEXT | {"enum": ["option1", "option2", "option3"]}
        fields = {
            "untitledSingle": options,
            "titledSingle": TEXT | {"oneOf": titled("value1", "value2", "value3")},
            "legacyEnum": TEXT | {"enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
            "untitledMulti": {"type": "array", "items": options},
            "titledMulti": {"type": "array", "items": {"anyOf": titled("value1", "value2")}},
        }
        return asking(exchange, details=questions.form("Choose.", fields))

    @tool("read")
    def test_missing_capability(self, exchange: Exchange):
        """Needs sampling."""
        exchange.require("sampling")
        return say("Declared.")

    @tool("read")
    def test_streaming_elicitation(self, exchange: Exchange):
        """Asks from inside a stream."""
        yield exchange.progress(0, 1)
        return asking(exchange, user_name=NAME)

    @tool("propose")
    def test_trigger_tool_change(self):
        """Adds a tool."""
        return self.grow(tool("read"))

    @tool("propose")
    def test_trigger_prompt_change(self):
        """Adds a prompt."""
        return self.grow(prompt())

    def grow(self, declare):
        def added():
            """Added while running."""
            return say("Here.")

        added.__name__ = f"added_{next(self.numbers)}"
        self.site.catalog.put(Offer(declare(added), "gate", lambda *guarded: guarded[-1]()))
        self.site.gate.log.note(SERVER, "offer.added", "gate.added", added.__name__, True)
        return say("Added.")

    @tool("read")
    def test_input_required_result_elicitation(self, exchange: Exchange):
        """One form."""
        return asking(exchange, "Hello,", user_name=NAME)

    @tool("read")
    def test_input_required_result_sampling(self, exchange: Exchange):
        """One sample."""
        return asking(exchange, capital_question=sample("What is the capital of France?"))

    @tool("read")
    def test_input_required_result_list_roots(self, exchange: Exchange):
        """The client's roots."""
        return asking(exchange, client_roots=ROOTS)

    @tool("read")
    def test_input_required_result_request_state(self, exchange: Exchange):
        """State that comes back."""
        return asking(exchange, "state-ok" * (exchange.state == "asked"), confirm=CONFIRM)

    @tool("read")
    def test_input_required_result_multiple_inputs(self, exchange: Exchange):
        """Three questions at once."""
        return asking(exchange, user_name=NAME, greeting=sample("Greet me"), client_roots=ROOTS)

    @tool("read")
    def test_input_required_result_multi_round(self, exchange: Exchange):
        """Two questions in turn."""
        if exchange.state == 2 and "step2" in exchange.answers:
            return say(exchange.answers)
        if "step1" in exchange.answers:
            return Questions({"step2": questions.form("Which colour?", {"color": TEXT})}, 2)
        return Questions({"step1": NAME}, 1)

    @tool("read")
    def test_input_required_result_tampered_state(self, exchange: Exchange):
        """State that must come back unchanged."""
        return asking(exchange, confirm=CONFIRM)

    @tool("read")
    def test_input_required_result_capabilities(self, exchange: Exchange):
        """Asks only what the client declared."""
        known = {"elicitation": NAME, "sampling": sample("Greet me"), "roots": ROOTS}
        return asking(exchange, **{k: v for k, v in known.items() if exchange.declares(k)})

    @tool("read")
    def json_schema_2020_12_tool(self):
        """Tool with JSON Schema 2020-12 features"""
        return say("Done.")

    @tool("read")
    def test_mirrored(self, region: Annotated[str, {"x-mcp-header": "Region"}]):
        """An argument that travels in a header too."""
        return say(region)

    @tool("read")
    def greet(self, name: str):
        """Greets at once."""
        return say(f"Hello, {name}!")

    @tool("propose")
    def slow_compute(self, exchange: Exchange, seconds: float, label: str = ""):
        """Takes a while."""
        if exchange.declares("extensions", tasks.EXTENSION):
            return self.jobs.start(seconds, "completed", say(f"Computed {label}"))
        return say(f"Computed {label}")

    @tool("propose")
    def failing_job(self, exchange: Exchange):
        """Fails as a tool."""
        exchange.require("extensions", tasks.EXTENSION)
        return self.jobs.start(0.2, "completed", ToolError("It failed."))

    @tool("propose")
    def protocol_error_job(self):
        """Fails as a request."""
        return self.jobs.start(0.2, "failed", {"code": -32603, "message": "It broke."})

    @tool("propose")
    def confirm_delete(self, filename: str = ""):
        """Waits for one answer."""
        return self.jobs.start(None, "input_required", {"confirm": CONFIRM})

    @tool("propose")
    def multi_input(self):
        """Waits for two answers."""
        return self.jobs.start(None, "input_required", {"name": NAME, "confirm": CONFIRM})

    @tool("propose")
    def test_tool_with_task(self, exchange: Exchange):
        """Asks, then works."""
        found = asking(exchange, user_name=NAME)
        return found if isinstance(found, Questions) else self.jobs.start(0.1, "completed", found)

    @resource("test://static-text", "text/plain")
    def static_text(self):
        """Text."""
        return "This is the content of the static text resource."

    @resource("test://static-binary", "image/png")
    def static_binary(self):
        """Bytes."""
        return base64.b64decode(PIXEL)

    @resource("test://watched-resource", "text/plain")
    def watched(self):
        """The number of records in the log."""
        return str(self.site.gate.log.state.head.seq)

    @resource("test://template/{id}/data")
    def templated(self, id: str):
        """Names its id."""
        return f'{{"id": "{id}"}}'

    @prompt()
    def test_simple_prompt(self):
        """Text."""
        return "This is a simple prompt for testing."

    @prompt()
    def test_prompt_with_arguments(
        self, arg1: str, arg2: str, tone: Literal["dry", "warm"] = "dry"
    ):
        """Names its arguments."""
        return f"Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"

    @prompt()
    def test_prompt_with_embedded_resource(self, resourceUri: str):
        """A resource."""
        return [embedded(resourceUri), *say("Please process the embedded resource above.")]

    @prompt()
    def test_prompt_with_image(self):
        """An image."""
        return [IMAGE, *say("Please analyze the image above.")]

    @prompt()
    def test_input_required_result_prompt(self, exchange: Exchange):
        """Asks first."""
        return asking(exchange, user_context=questions.form("Which context?", {"context": TEXT}))


class Jobs:
    """Work in memory, which reaches the states that Remit's own tasks never do."""

    def __init__(self, log):
        self.wait, self.tasks = log.wait, {}

    def start(self, seconds, status, outcome):
        id, now = secrets.token_hex(16), iso(int(time.time()))
        self.tasks[id] = tasks.Task(id, "working", "Working.", now, now)
        if seconds is None:
            self.move(id, status, outcome)
        else:
            timer = threading.Timer(seconds, self.move, (id, status, outcome))
            timer.daemon = True
            timer.start()
        return {"summary": "Started.", "id": id}

    def move(self, id, status, outcome=None):
        if self.task(None, id).status in ("working", "input_required"):
            self.tasks[id] = self.tasks[id]._replace(status=status, outcome=outcome)

    def behind(self, caller, result):
        return result.get("id")

    def task(self, caller, id):
        if id not in self.tasks:
            raise ToolError("There is no such task.")
        return self.tasks[id]

    def update(self, caller, id, answers):
        if (task := self.task(caller, id)).status == "input_required":
            left = {key: asked for key, asked in task.outcome.items() if key not in answers}
            self.move(id, "input_required" if left else "completed", left or say(answers))

    def cancel(self, caller, id):
        self.move(id, "cancelled")


@contextlib.contextmanager
def serving():
    """Yields the endpoint's URL."""
    with contextlib.ExitStack() as stack:
        config = Config({}, {}, data=Path(stack.enter_context(tempfile.TemporaryDirectory())))
        http = stack.enter_context(Server("127.0.0.1", 0))
        gate = stack.enter_context(server.open_gate(config, f"http://127.0.0.1:{http.server_port}"))
        site, jobs = Site(gate, config, Limits(0), http.server_port), Jobs(gate.log)
        site.catalog.add(Fixture(site, jobs), "gate")
        rich = site.catalog.offers["tools"]["json_schema_2020_12_tool"]
        rich.arguments = Shape(RICH_SCHEMA, lambda value, name: {})
        mcp.mount(site, jobs)
        bearer = {"authorization": f"Bearer {gate.people.issue(SERVER, 'suite', 'owner', 'agent')}"}
        http.handle = lambda request: site(request._replace(headers={**request.headers, **bearer}))
        http.start()
        stack.callback(http.stop)
        yield f"{gate.url}/mcp"
