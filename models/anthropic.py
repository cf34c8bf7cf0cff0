"""The Anthropic Messages API. Newer models refuse `temperature` and a forced tool."""

from collections.abc import Mapping, Sequence

from models import chat
from models.chat import Json, Said, Tool, ToolCall, Turn


class Anthropic(chat.Model):
    def request(
        self, system: str, turns: Sequence[Turn], tools: Sequence[Tool], schema: Json | None
    ) -> tuple[str, Json]:
        body: Json = {"model": self.name, "max_tokens": chat.TOKENS_MAX, "system": system}
        body["messages"] = [_message(turn) for turn in turns]
        if tools:
            body["tools"] = [
                {"name": name, "description": words, "input_schema": arguments}
                for name, words, arguments in tools
            ]
        if schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return "/v1/messages", body

    def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self.key}", "anthropic-version": "2026-10-21"}

    def said(self, reply: Json) -> Said:
        chat.require_finished(reply["stop_reason"], "end_turn", "tool_use")
        blocks = reply["content"]
        calls = [
            ToolCall(block["id"], block["name"], chat.as_object(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        ]
        return Said("".join(b["text"] for b in blocks if b["type"] == "text"), calls, blocks)

    def probe_url(self) -> str:
        return f"{self.url}/v1/models/{self.name}"


def _message(turn: Turn) -> Json:
    if isinstance(turn, str):
        return {"role": "user", "content": turn}
    if isinstance(turn, Said):
        return {"role": "assistant", "content": turn.raw or turn.text}
    results = [
        {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
        for id, text, failed in turn
    ]
    return {"role": "user", "content": results}
