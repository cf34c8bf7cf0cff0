"""Imports run one way, and need nothing beyond the standard library."""

import ast
import sys
import unittest

from tests.support import ROOT

# Each may import only from the lines below its own.
LAYERS = [
    {"command", "terminal"},
    {"server"},
    {"web", "books", "payments", "calls", "config"},
    {"host"},
    {"planners"},
    {"gate", "models"},
    {"protocol"},
    {"language", "policy", "audit"},
    {"wire", "storage", "client", "money"},
]
ALLOWED = {
    ("host.py", "terminal"),  # as a program, it hands over to the one above it
    *((name, aws) for name in ("wire/aws.py", "storage/aws.py") for aws in ("boto3", "botocore")),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


class Layout(unittest.TestCase):
    def test_imports_run_one_way(self):
        wrong = set()
        for depth, layer in enumerate(LAYERS):
            for part in layer:
                known = {part, *sys.stdlib_module_names}.union(*LAYERS[depth + 1 :])
                paths = [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]
                self.assertTrue(paths, part)
                for path in paths:
                    name = path.relative_to(ROOT).as_posix()
                    wrong |= {(name, found) for found in imports(path) if found not in known}
        self.assertEqual(wrong, ALLOWED)
