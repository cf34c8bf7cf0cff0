"""Runs the official MCP conformance suite on the server and on `client.py`. Needs Node 22.

npm install --prefix FOLDER @modelcontextprotocol/conformance@0.2.0-alpha.12
python -m checks.conformance FOLDER
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from checks import conformance_server
from client import LEGACY, MODERN

LOOPBACK = Path(__file__).with_name("loopback.cjs").resolve()
DRIVER = f"{sys.executable} -m checks.conformance_client"


class Suite:
    def __init__(self, folder):
        program = Path(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js")
        self.command = ["node", "-r", str(LOOPBACK), str(program)]

    def run(self, *arguments):
        return subprocess.run([*self.command, *arguments], capture_output=True, text=True)

    def scenarios(self, revision):
        """The scored server scenarios, the scored client ones, and the server's other ones."""
        listed = self.run("list", "--requirements", revision).stdout
        _, server, client, others = re.split(r"(?m)^(?:Server|Client) scen|^Run and", listed)
        unscored = re.findall(r"- (\S+) \[server\]", others)
        return re.findall(r"- (\S+)", server), re.findall(r"- (\S+)", client), unscored

    def checks(self, *arguments):
        """What one run found, by scenario."""
        with tempfile.TemporaryDirectory() as out:
            self.run(*arguments, "-o", out)
            return {
                re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", path.parent.name): json.loads(
                    path.read_bytes()
                )
                for path in Path(out).rglob("checks.json")
            }


def report(title, names, found):
    """Print a score, and each check that failed or warned. True if none failed."""
    passed = skipped = 0
    for name in names:
        checks = found.get(name) or [{"status": "FAILURE", "id": "it did not run"}]
        statuses = {check["status"] for check in checks}
        skipped += statuses == {"SKIPPED"}
        passed += statuses != {"SKIPPED"} and "FAILURE" not in statuses
        for check in checks:
            if check["status"] in ("FAILURE", "WARNING", "SKIPPED"):
                words = check.get("errorMessage") or check.get("description", "")
                print(f"  {check['status'].lower()}: {name}: {check['id']}: {words[:300]}")
    print(f"{title}: {passed} of {len(names) - skipped}, and the suite skipped {skipped}")
    return 0 < passed == len(names) - skipped


def main(folder):
    suite, well = Suite(folder), []
    for revision in (MODERN, LEGACY[0]):
        scored, of_client, unscored = suite.scenarios(revision)
        with conformance_server.serving() as url:
            found = suite.checks("server", "--url", url, "--requirements", revision)
        tasks = [name for name in unscored if name.startswith("tasks-")]
        others = [name for name in unscored if name not in tasks]
        for kind, names in (("scored", scored), ("tasks", tasks), ("unscored", others)):
            if names:
                well.append(report(f"{revision} server, {kind}", names, found))
        names, found = [name for name in of_client if not name.startswith("auth/")], {}
        for name in names:
            chosen = ("--scenario", name, "--spec-version", revision)
            found |= suite.checks("client", "--command", DRIVER, *chosen)
        well.append(report(f"{revision} client, scored, without OAuth", names, found))
    return 0 if all(well) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
