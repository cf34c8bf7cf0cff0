"""The README's commands, the architecture page's desk and the manual's links are real."""

import os
import re
import shutil
import subprocess
import sys
import types
import unittest
from unittest import mock

import server
from docs import reference
from tests.support import ROOT, FolderCase, ServerCase


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"))


class Pages(unittest.TestCase):
    def test_the_tool_reference_is_current(self):
        self.assertEqual((ROOT / "docs/tools.md").read_text("utf-8"), reference.page(), "make docs")

    def test_every_link_leads_to_a_file_and_every_page_is_in_the_readme(self):
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
            for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
        readme = (ROOT / "README.md").read_text("utf-8")
        self.assertEqual([p.name for p in ROOT.glob("docs/*.md") if p.name not in readme], [])


@unittest.skipUnless(sys.platform != "win32" and shutil.which("curl"), "needs sh and curl")
class Readme(FolderCase):
    def shell(self, script):
        """Runs the script with this interpreter, any free port, and a home of its own."""
        script = script.replace("python ", f'"{sys.executable}" ')
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        shell = subprocess.Popen(
            ["sh", "-ec", script], cwd=ROOT, env=environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        self.addCleanup(shell.communicate)
        self.addCleanup(shell.kill)
        return shell

    def serve(self, line):
        process = self.shell(f"exec {line.partition('#')[0]} --port 0")
        greeting = ""
        while "curl" not in greeting and (printed := process.stdout.readline()):
            greeting += printed
        return process, greeting

    def test_its_commands_work_and_answers_outlive_a_kill(self):
        start, calls, own_books = blocks("README.md", "sh")
        process, greeting = self.serve(start.splitlines()[0])
        url = re.search(r"http://\S+/mcp", greeting)[0]
        self.assertIn('"agent":true', self.shell(greeting.splitlines()[-1]).stdout.read())
        calls = f"export REMIT_URL={url}\n" + calls.replace("http://127.0.0.1:8765/mcp", url)
        first = self.shell(calls).stdout.read()
        self.assertRegex(first, r'(?s)"status":"pending".*runway.*The log holds')
        self.assertIn("already running", self.serve(start.splitlines()[0])[1])

        process.kill()
        process.wait()
        process, greeting = self.serve(start.splitlines()[0])
        again = self.shell(
            calls.replace(url, re.search(r"http://\S+/mcp", greeting)[0])
        ).stdout.read()
        self.assertIn(re.search(r'"receipt":"\S+?"', first)[0], again)
        process.terminate()
        self.assertEqual(process.wait(), 0)

        check, serve = own_books.splitlines()
        self.assertIn("account,month,change", self.shell(check).stdout.read())
        self.assertIn("with books.", self.serve(serve)[1])


class AFourthDesk(ServerCase):
    def test_the_worked_example_is_a_whole_desk(self):
        desk = types.ModuleType("goodwill.desk")
        exec(blocks("docs/architecture.md", "python")[0], vars(desk))
        self.enterContext(mock.patch.dict(sys.modules, {desk.__name__: desk}))
        self.enterContext(mock.patch.object(server, "DESKS", (*server.DESKS, "goodwill")))
        self.start()
        agent = self.token("bot", "agent")
        given = [self.call(agent, "give_credit", customer="Ada", amount=n) for n in (30, 31)]
        self.assertEqual([credit["status"] for credit in given], ["given", "pending"])
        self.start()
        controller = self.token("ana", "controller")
        answered = self.call(controller, "answer_decision", id=given[1]["id"], answer="accept")
        self.assertEqual(answered["status"], "given")
