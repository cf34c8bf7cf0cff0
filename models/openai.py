"""OpenAI-compatible chat completions, as llama.cpp and Ollama serve them."""

import json
from collections.abc import Mapping, Sequence

from models import chat
from models.chat import Json, Said, Tool, ToolCall, Turn


class OpenAI(chat.Model):
    def request(
        self, system: str, turns: Sequence[Turn], tools: Sequence[Tool], schema: Json | None
    ) -> tuple[str, Json]:
        messages = [{"role": "system", "content": system}]
        messages += [message for turn in turns for message in _messages(turn)]
        body: Json = {"model": self.name, "max_tokens": chat.TOKENS_MAX, "messages": messages}
        if tools:
            body["tools"] = [
                {"type": "function", "function": {"name": n, "description": d, "parameters": p}}
                for n, d, p in tools
            ]
        if schema:
            wanted = {"name": "answer", "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        return "/chat/completions", body

    def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def said(self, reply: Json) -> Said:
        choice = reply["choices"][0]
        chat.require_finished(choice["finish_reason"], "stop", "tool_calls")
        message = choice["message"]
        calls = [_call(call["id"], call["function"]) for call in message.get("tool_calls") or ()]
        return Said((message.get("content") or "").strip(), calls, message)

    def probe_url(self) -> str:
        return f"{self.url}/models"


def _call(id: str, function: Json) -> ToolCall:
    return ToolCall(id, function["name"], chat.as_object(json.loads(function["arguments"] or "{}")))


def _messages(turn: Turn) -> list[Json]:
    if isinstance(turn, str):
        return [{"role": "user", "content": turn}]
    if isinstance(turn, Said):
        return [turn.raw or {"role": "assistant", "content": turn.text}]
    return [{"role": "tool", "tool_call_id": id, "content": text} for id, text, _ in turn]
