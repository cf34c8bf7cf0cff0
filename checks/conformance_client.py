"""What the conformance suite runs for a client scenario: `client.py`, using all it finds."""

import json
import os
import sys

from client import MODERN, Client, McpError

SAMPLES = {"string": "text", "integer": 2, "number": 3, "boolean": True}


def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    version = os.environ.get("MCP_CONFORMANCE_PROTOCOL_VERSION")

    def elicit(params):
        fields = params["requestedSchema"]["properties"].items()
        content = {name: SAMPLES[f["type"]] for name, f in fields if "default" not in f}
        return {"action": "accept", "content": content}

    with Client(url, version=None if version == MODERN else version, elicit=elicit) as client:
        tools = client.list_tools()
        for call in context.get("toolCalls") or map(sample_call, tools):
            client.call(call["name"], call["arguments"])
        try:
            for resource in client.pages("resources/list", "resources"):
                client.read_resource(resource["uri"])
            for prompt in client.pages("prompts/list", "prompts"):
                client.get_prompt(prompt["name"])
        except (McpError, KeyError):
            print("This server offers only tools.")


def sample_call(tool):
    schema = tool["inputSchema"]
    fields = {name: schema["properties"][name] for name in schema.get("required", ())}
    arguments = {name: SAMPLES.get(field.get("type")) for name, field in fields.items()}
    return {"name": tool["name"], "arguments": arguments}


if __name__ == "__main__":
    main(sys.argv[-1])
