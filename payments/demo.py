"""The demo: the real adapters, talking over loopback to simulated vendors.

As in the vendors' own sandboxes, the recipient's number chooses what goes wrong.
"""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gate.callers import Caller
from gate.road import Gate
from payments.orders import Asked
from payments.overview import Scene
from payments.payment import KIND
from payments.registry import ADAPTERS, Section, open_vendors
from payments.teller import Teller
from payments.telling import Telling, Told
from payments.vendors.vendor import Options, Vendor
from protocol.catalog import tool
from wire.fetch import Fetched, NotSent, fetch

if TYPE_CHECKING:
    from payments.simulated.ledger import Fault
    from payments.simulated.network import Loopback

ORIGIN = "http://localhost"  # stands for the simulated vendors until they have a port
TIMEOUT_SECONDS = 2
SCENE_NUMBERS = "0816555"  # then the scene's place in SCENES, and any three digits

SceneName = Literal[
    "success", "refused", "vendor_down", "timeout_paid", "timeout_failed", "reversed"
]
SCENES = [
    Scene(scene=scene, title=title, words=words)
    for scene, title, words in (
        ("success", "It goes through", "You confirm, and the first vendor delivers."),
        ("refused", "Over the limit", "Policy refuses, and no vendor hears of it."),
        ("vendor_down", "First vendor down", "It provably took nothing, so the next is tried."),
        ("timeout_paid", "Lost, but paid", "The reply is lost. A lookup finds it delivered."),
        ("timeout_failed", "Lost, and failed", "The reply is lost. A lookup finds it failed."),
        ("reversed", "Reversed later", "It is delivered, and then the money comes back."),
    )
]
FAULTS: "Mapping[str, Fault]" = {
    "2": "refuse",
    "3": "lose_paid",
    "4": "lose_failed",
    "5": "reverse",
}


class DemoTools:
    def __init__(self, gate: Gate, teller: Teller, telling: Telling) -> None:
        self._gate, self._teller, self._telling = gate, teller, telling

    @tool("propose", card="payment")
    def try_payment_scene(self, caller: Caller, scene: SceneName) -> Told:
        """In the demo, ask for a made-up airtime payment that plays a scene once it is confirmed:
        a vendor that is down, a reply that is lost, and so on. No real money moves."""
        place = [each["scene"] for each in SCENES].index(scene)
        turn = len(self._gate.log.state.firsts(KIND, caller.person)) % 1000  # so it is no repeat
        amount = 60_000 if scene == "refused" else 500
        asked = Asked("airtime", f"{SCENE_NUMBERS}{place}{turn:03}", amount)
        return self._telling.tell(caller, *self._teller.propose(caller, asked))


class Simulation:
    """The simulated vendors. They load and start at the first request to one of them."""

    def __init__(self, data: Path, now: Callable[[], float]) -> None:
        self._ledger, self._now = data / "simulated-vendors.jsonl", now
        self._loopback: Loopback | None = None
        self._closed = False
        self._lock = threading.Lock()

    def vendors(self) -> list[Vendor]:
        kinds: tuple[Literal["vtpass", "reloadly", "paystack"], ...]
        kinds = ("vtpass", "reloadly", "paystack")
        options = {
            f"simulated {ADAPTERS[kind].__name__}": Options(
                kind, f"{ORIGIN}/{kind}", TIMEOUT_SECONDS, sandbox=True
            )
            for kind in kinds
        }
        keys = {f"{k.upper()}_{name}": "simulated" for k in kinds for name in ADAPTERS[k].KEYS}
        return open_vendors(Section(options), keys, self._fetch, self._now)

    def wake(self) -> None:
        """Let requests that are being left unanswered end."""
        if self._loopback:
            self._loopback.wake()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._loopback:
                self._loopback.close()

    def _fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float
    ) -> Fetched:
        from payments.simulated.ledger import Ledger
        from payments.simulated.network import Loopback

        with self._lock:
            if self._closed:
                raise NotSent("the simulated vendors have stopped")
            self._loopback = self._loopback or Loopback(Ledger(self._now, _fault, self._ledger))
        return fetch(method, self._loopback.url + url.removeprefix(ORIGIN), headers, body, seconds)


def _fault(vendor: str, number: str) -> "Fault":
    fault = (
        FAULTS.get(number[len(SCENE_NUMBERS) :][:1], "") if number.startswith(SCENE_NUMBERS) else ""
    )
    return "" if fault == "refuse" and vendor != "vtpass" else fault
