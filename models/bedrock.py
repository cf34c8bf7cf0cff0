"""Amazon Bedrock's Converse API.

Several Claude models refuse strict tools, a forced tool and `outputConfig` there, so extraction
offers one plain tool and asks for it.
"""

from collections.abc import Mapping, Sequence
from urllib.parse import quote

from models import chat
from models.chat import Json, Said, Tool, ToolCall, Turn
from wire.aws import Signer


class Bedrock(chat.Model):
    signer: Signer  # used where there is no API key

    def request(
        self, system: str, turns: Sequence[Turn], tools: Sequence[Tool], schema: Json | None
    ) -> tuple[str, Json]:
        if schema:
            system += "\nGive that object by calling the tool named answer."
            tools = [Tool("answer", "Takes your answer.", schema)]
        body: Json = {
            "system": [{"text": system}],
            "messages": [_message(turn) for turn in turns],
            "inferenceConfig": {"maxTokens": chat.TOKENS_MAX},
        }
        if tools:
            specs = [{"name": n, "description": d, "inputSchema": {"json": s}} for n, d, s in tools]
            body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        return f"/model/{quote(self.name, safe='')}/converse", body

    def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        if self.key:
            return {"Authorization": f"Bearer {self.key}"}
        return self.signer.headers("bedrock", method, url, {}, body)

    def said(self, reply: Json) -> Said:
        chat.require_finished(reply["stopReason"], "end_turn", "tool_use")
        blocks = reply["output"]["message"]["content"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        calls = [ToolCall(u["toolUseId"], u["name"], chat.as_object(u["input"])) for u in uses]
        return Said("".join(block.get("text", "") for block in blocks), calls, blocks)

    def probe_url(self) -> str:
        return f"{self.url}/async-invoke?maxResults=1"


def _message(turn: Turn) -> Json:
    if isinstance(turn, str):
        return {"role": "user", "content": [{"text": turn}]}
    if isinstance(turn, Said):
        return {"role": "assistant", "content": turn.raw or [{"text": turn.text}]}
    results = [
        {"toolUseId": id, "content": [{"text": text}], "status": "error" if failed else "success"}
        for id, text, failed in turn
    ]
    return {"role": "user", "content": [{"toolResult": result} for result in results]}
