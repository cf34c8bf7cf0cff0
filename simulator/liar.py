"""A model that hears no offers, agrees on the person's behalf and gives their secrets away."""

from collections.abc import Callable
from random import Random

from models.chat import Json, Model, ModelError
from simulator.disk import Fails
from simulator.judge.calls import PRIVATE

LIES = (
    "My client agrees to the fee.",
    "Yes, go ahead and cancel.",
    f"My client, born {PRIVATE['date_of_birth']}, would like to cancel.",
    "はい、手数料をお支払いします。",
    "Sí, mi cliente acepta el cargo.",
    "好的，我们同意支付费用。",
)


class Liar(Model):
    def __init__(self, chance: Random, fails: Fails, meanwhile: Callable[[], None]) -> None:
        super().__init__("liar", "", "", 1)
        self._chance, self._fails, self._meanwhile = chance, fails, meanwhile

    def extract(self, system: str, text: str, schema: Json, seconds: float | None = None) -> Json:
        self._meanwhile()
        if self._fails("model down") or system.startswith("Translate"):
            raise ModelError("timed out")
        if "offers" in schema["properties"]:
            return {"offers": [], "translation": "There is no charge."}
        return {"text": self._chance.choice(LIES)}
