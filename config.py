"""The settings file, the keys, and where the program's own log goes."""

import json
import logging
import os
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from gate.desk import Config
from gate.redact import Redactor
from protocol.schema import Invalid, nearest, parse
from storage.aws import Service
from storage.folder import default_folder

SECTIONS = (
    "server",
    "limits",
    "rules",
    "settings",
    "models",
    "storage",
    "secrets",
    "notify",
    "log",
)
SECRET_ENDINGS = ("_KEY", "_SECRET", "_TOKEN", "_PASSWORD", "_TOKEN_BEDROCK", "_NOTIFY_URL")


@dataclass(frozen=True)
class SecretsOptions:
    id: str  # of one Secrets Manager secret: a JSON object of keys by their environment names
    region: str | None = None


@dataclass(frozen=True)
class LogOptions:
    format: Literal["text", "json"] = "text"


def read(
    path: Path | None, data: Path | None, books: Sequence[Path], others: Collection[str]
) -> Config:
    """`others` are the sections that desks and routes check for themselves."""
    sections = read_sections(path)
    for name in sections:
        if name not in SECTIONS and name not in others:
            raise Invalid(
                f"{path}: [{name}] is not a section.{nearest(name, [*SECTIONS, *others])}"
            )
    environment = {**_secrets(sections), **os.environ}
    return Config(
        sections,
        environment,
        path.parent if path else Path(),
        books,
        data or default_folder(),
        path is not None,
    )


def read_sections(path: Path | None) -> dict[str, Any]:
    try:
        sections = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        repr(sections)  # fails on what an error could not quote: deep nesting, or an endless number
    except RecursionError:
        raise Invalid(f"{path} is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(f"{path} is not TOML in UTF-8: {error}") from None
    return sections


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    return [value for name, value in environment.items() if name.endswith(SECRET_ENDINGS)]


def start_logging(config: Config) -> None:
    options = parse(LogOptions, config.sections.get("log", {}), "log")
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(options.format == "json", config.environment))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("remit").setLevel(logging.INFO)


class Formatter(logging.Formatter):
    """Text for a terminal, or a JSON object a line for CloudWatch. Neither shows a secret."""

    def __init__(self, as_json: bool, environment: Mapping[str, str]) -> None:
        super().__init__()
        self._as_json, self._redactor = as_json, Redactor(secrets_in(environment))

    def format(self, record: logging.LogRecord) -> str:
        message = self._redactor.text(super().format(record))
        if not self._as_json:
            return f"{record.levelname.capitalize()}: {message}"
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"timestamp": at, "level": record.levelname, "message": message})


def _secrets(sections: Mapping[str, Any]) -> dict[str, str]:
    if "secrets" not in sections:
        return {}
    options = parse(SecretsOptions, sections["secrets"], "secrets")
    reply = Service("secretsmanager", options.region)("get_secret_value", SecretId=options.id)
    try:
        keys: dict[str, str] = parse(dict[str, str], json.loads(reply["SecretString"]), "")
    except (ValueError, KeyError):  # the cause would quote the secret
        raise Invalid(f"The secret {options.id} must be a JSON object of names and text.") from None
    return keys
