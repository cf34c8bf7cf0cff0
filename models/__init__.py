"""Bedrock, Anthropic and OpenAI-compatible chat behind `models.chat.Model`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from models.chat import Model
from protocol.schema import Invalid, parse


@dataclass(frozen=True)
class ModelOptions:
    provider: Literal["bedrock", "anthropic", "openai"]
    model: str
    url: str | None = None
    region: str = "us-east-1"
    timeout_seconds: float = 20


def configured(sections: Mapping[str, Any], environment: Mapping[str, str]) -> Model | None:
    """The model that the `[models]` section names, or None to work offline."""
    if "models" not in sections:
        return None
    from models.anthropic import Anthropic  # most servers have no model, and start without these
    from models.bedrock import Bedrock
    from models.openai import OpenAI
    from wire.aws import BotoSigner

    options: ModelOptions = parse(ModelOptions, sections["models"], "models")
    name, url, seconds = options.model, options.url, options.timeout_seconds
    if options.provider == "bedrock":
        url = url or f"https://bedrock-runtime.{options.region}.amazonaws.com"
        bedrock = Bedrock(name, url, environment.get("AWS_BEARER_TOKEN_BEDROCK", ""), seconds)
        bedrock.signer = BotoSigner(options.region)
        return bedrock
    if options.provider == "anthropic":
        if not (key := environment.get("ANTHROPIC_API_KEY")):
            raise Invalid("models: set ANTHROPIC_API_KEY in the environment.")
        return Anthropic(name, url or "https://api.anthropic.com", key, seconds)
    if not url:
        raise Invalid("models.url is missing. For llama.cpp it is http://127.0.0.1:8080/v1")
    return OpenAI(name, url, environment.get("OPENAI_API_KEY", ""), seconds)
