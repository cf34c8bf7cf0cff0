"""The cards: each is one whole HTML document, for any MCP Apps host and for the console alike.

A card is the ES module `static/cards/NAME.js`. A host lets it load nothing, so its imports and the
stylesheet are put inline here. A file whose name starts with `_` is shared by several cards.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

STATIC = Path(__file__).resolve().parent.parent / "static"
IMPORT = r'(?m)^import (\{[^}]*\}) from "([^"]+)";'
EXPORT = r"(?m)^export ((?:async function|function|const|class) (\w+))"


class Card(NamedTuple):
    html: str
    style: str
    script: str


def names() -> list[str]:
    return sorted(path.stem for path in (STATIC / "cards").glob("[!_]*.js"))


def page(name: str) -> str:
    return assemble(name).html


@cache
def assemble(name: str) -> Card:
    modules: dict[Path, str] = {}
    _link(STATIC / "cards" / f"{name}.js", modules)
    style = (STATIC / "kit" / "kit.css").read_text("utf-8")
    script = "const modules = {};\n" + "".join(modules.values())
    html = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{name}</title><style>{style}</style></head>"
        f'<body><main class="card" aria-label="{name}"></main>'
        f'<script type="module">{script}</script></body></html>\n'
    )
    return Card(html, style, script)


def _link(path: Path, modules: dict[Path, str]) -> str:
    """Add a module after those that it imports. Returns the expression for its exports."""
    exports = f'modules["{path.relative_to(STATIC).as_posix()}"]'

    def imported(match: re.Match[str]) -> str:
        source = _link((path.parent / match[2]).resolve(), modules)
        return f"const {match[1].replace(' as ', ': ')} = {source};"

    if path not in modules:
        text = re.sub(IMPORT, imported, path.read_text("utf-8"))
        exported = ", ".join(name for _, name in re.findall(EXPORT, text))
        body = re.sub(EXPORT, r"\1", text)
        modules[path] = f"{exports} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"
    return exports
