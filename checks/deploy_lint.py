"""Lints deploy/ with Docker Compose, Caddy and cfn-lint, and has Remit read its settings.

python -m checks.deploy_lint
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import config
from protocol.schema import parse
from storage.places import Shared
from tests.support import ROOT
from web.options import ServerOptions

DEPLOY = ROOT / "deploy"
SECTIONS = {
    "server": ServerOptions,
    "log": config.LogOptions,
    "storage": Shared,
    "secrets": config.SecretsOptions,
}


def template_settings():
    """The settings file that the template writes, with a made-up value for each reference."""
    block = re.search(
        r"Value: !Sub \|\n(.*?)\$\{Settings\}", (DEPLOY / "aws.yaml").read_text(), re.S
    )
    return re.sub(r"\$\{[\w:]+\}", "made-up", textwrap.dedent(block[1]))


def main():
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    commands = (
        [*compose, "--file", "compose.yaml", "config", "--quiet"],
        ["caddy", "adapt", "--config", "Caddyfile"],
        ["cfn-lint", "--include-checks", "W", "--", "aws.yaml"],
    )
    environment, failures = os.environ | {"REMIT_DOMAIN": "remit.example"}, 0
    for command in commands:
        done = subprocess.run(command, cwd=DEPLOY, env=environment, capture_output=True, text=True)
        print("FAULT" if done.returncode else "ok   ", *command)
        if done.returncode:
            failures += 1
            print(done.stdout, done.stderr)
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder) / "aws.toml"
        written.write_text(template_settings())
        for path in (DEPLOY / "remit.toml", written):
            for name, section in config.read_sections(path).items():
                parse(SECTIONS[name], section, name)
            print("ok    the settings in", path.name)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
