"""Installs Remit from a wheel and from git, and uses each `remit` command from another folder."""

import re
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

from wire.fetch import fetch

ROOT = Path(__file__).parent.parent.resolve()
UNSHIPPED = ("tests/", "checks/", "bench/", "docs/", "deploy/", "simulator/", ".")
LEDGER = "date,account,amount\n2026-01-05,Expenses:Rent,900\n2026-01-05,Assets:Bank,-900\n"


def run(*command, folder, **options):
    return subprocess.check_output(command, cwd=folder, text=True, **options)


def expect(words, printed):
    if words not in printed:
        raise SystemExit(f"Expected {words!r} in: {printed}")


def compare_with_source(wheel):
    shipped = {name.removeprefix("remit/") for name in zipfile.ZipFile(wheel).namelist()}
    shipped = {name for name in shipped if ".dist-info/" not in name}
    tracked = run("git", "ls-files", folder=ROOT).splitlines()
    source = {n for n in tracked if not n.startswith(UNSHIPPED) and ("/" in n or n.endswith(".py"))}
    if shipped != source:
        raise SystemExit(f"The wheel lacks {source - shipped} and adds {shipped - source}")


def use(requirement, folder):
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(scripts / "pip", "install", "--quiet", requirement, folder=folder)
    remit = scripts / "remit"
    (folder / "ledger.csv").write_text(LEDGER)
    expect("Expenses:Rent,2026-01,900.00", run(remit, "books", "ledger.csv", folder=folder))
    expect("nothing to check", run(remit, "check", "--data", "demo", folder=folder))
    expect("cash_runway", run(remit, "host", "--plan", folder=folder, input="what is our runway"))
    for data, books in (("demo", []), ("real", ["--books", "ledger.csv"])):
        command = [remit, "--port", "0", "--data", data, *books]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"(http://\S+)/mcp", server.stdout.readline())[1]
                token = run(remit, "token", "t", "--role", "agent", "--data", data, folder=folder)
                client = [remit, "client", "--url", f"{url}/mcp", "--token", token.strip()]
                expect('"summary"', run(*client, "call", "close_status", folder=folder))
                expect("<html", fetch("GET", url).body.decode())
            finally:
                server.terminate()
        expect("The log holds", run(remit, "audit", "verify", "--data", data, folder=folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        run("git", "clone", "--quiet", ROOT, clone, folder=scratch)
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", clone, folder=scratch)
        (wheel,) = Path(scratch).glob("*.whl")
        compare_with_source(wheel)
        for name, requirement in (("wheel", wheel), ("git", f"git+{clone.as_uri()}")):
            Path(scratch, name).mkdir()
            use(requirement, Path(scratch, name))
            print(f"Installed from {name}: every command works")
