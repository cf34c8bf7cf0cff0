"""The installed `remit` command. The source is flat, so its folder goes on the path first."""

import importlib
import sys
from pathlib import Path

PROGRAMS = {"client": "client", "host": "host", "audit": "audit", "books": "books.__main__"}


def main() -> int:
    sys.path.insert(0, str(Path(__file__).parent))
    program = "server"
    if sys.argv[1:2] and sys.argv[1] in PROGRAMS:
        name = sys.argv.pop(1)
        program, sys.argv[0] = PROGRAMS[name], f"remit {name}"
    return int(importlib.import_module(program).main())
