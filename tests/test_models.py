"""Each provider against a stand-in that refuses what the newer real models refuse."""

import json
import unittest

import models
from models.chat import ModelError, Said, Tool, ToolCall, ToolResult
from protocol.schema import Invalid
from tests.support import listening
from wire.messages import json_response

KEYS = {"ANTHROPIC_API_KEY": "key-anthropic", "AWS_BEARER_TOKEN_BEDROCK": "key-bedrock"}
TOOL = Tool("add", "Adds.", {"type": "object"})
FUNCTION = {"name": "add", "arguments": '{"n": 1}'}
USES = {
    "anthropic": {
        "stop_reason": "tool_use",
        "content": [
            {"type": "thinking", "signature": "signed"},
            {"type": "tool_use", "id": "c1", "name": "add", "input": {"n": 1}},
        ],
    },
    "bedrock": {
        "stopReason": "tool_use",
        "output": {
            "message": {
                "content": [
                    {"reasoningContent": "signed"},
                    {"toolUse": {"toolUseId": "c1", "name": "add", "input": {"n": 1}}},
                ]
            }
        },
    },
    "openai": {
        "choices": [
            {
                "finish_reason": "tool_calls",
                "message": {
                    "reasoning": "signed",
                    "tool_calls": [{"id": "c1", "function": FUNCTION}],
                },
            }
        ]
    },
}
PATHS = {
    "anthropic": "/v1/messages",
    "bedrock": "/model/m%3A0/converse",
    "openai": "/chat/completions",
}


class Providers(unittest.TestCase):
    def setUp(self):
        self.requests, self.url = [], self.enterContext(listening(self.handle)).url

    def handle(self, request):
        self.requests.append(request)
        if any(word in request.body for word in (b"temperature", b"hoice", b'"strict"')):
            return json_response({"message": "not supported"}, 400)
        return self.reply

    def model(self, provider, reply, status=200):
        self.reply = json_response(reply, status)
        section = {"provider": provider, "model": "m:0", "url": self.url, "timeout_seconds": 1}
        return models.configured({"models": section}, KEYS)

    def test_a_tool_call_and_its_result_make_the_round_trip(self):
        for provider, reply in USES.items():
            with self.subTest(provider):
                model = self.model(provider, reply)
                said = model.chat("Be brief.", ["hi", Said("Hello."), "add 1"], [TOOL])
                self.assertEqual(said.calls, [ToolCall("c1", "add", {"n": 1})])
                model.chat("Be brief.", ["add 1", said, [ToolResult("c1", "two")]], [TOOL])
                self.assertEqual(self.requests[-1].path, PATHS[provider])
                *_, returned, result = json.loads(self.requests[-1].body)["messages"]
                self.assertIn("signed", str(returned))
                self.assertRegex(str(result), "c1.*two")

    def test_extraction_gives_an_object(self):
        text = {"stop_reason": "end_turn", "content": [{"type": "text", "text": '{"n": 1}'}]}
        for provider, reply in (("anthropic", text), ("bedrock", USES["bedrock"])):
            self.assertEqual(
                self.model(provider, reply).extract("Read.", "1", TOOL.schema), {"n": 1}
            )

    def test_an_unusable_reply_is_a_model_error_without_the_key(self):
        for reply, status in (
            ({**USES["anthropic"], "stop_reason": "max_tokens"}, 200),
            ({"stop_reason": "end_turn", "content": [{"type": "text", "text": "[]"}]}, 200),
            ([], 200),
            ({"error": "key-anthropic is wrong"}, 401),
        ):
            with self.subTest(reply), self.assertRaises(ModelError) as raised:
                self.model("anthropic", reply, status).extract("Read.", "1", TOOL.schema)
            self.assertNotIn("key-anthropic", str(raised.exception))

    def test_a_missing_key_is_named_at_the_start(self):
        with self.assertRaisesRegex(Invalid, "ANTHROPIC_API_KEY"):
            models.configured({"models": {"provider": "anthropic", "model": "m"}}, {})
