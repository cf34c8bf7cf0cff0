"""So many a minute for each name, as a bucket that refills steadily."""

import math
import threading
import time
from collections.abc import Callable

from wire.messages import HttpError

NAMES_MAX = 10_000


class Rate:
    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute, self._clock = per_minute, clock
        self._full_at: dict[str, float] = {}  # when each name's bucket will be full again
        self._lock = threading.Lock()

    def spend(self, name: str) -> None:
        if self._per_minute <= 0:
            return
        with self._lock:
            now = self._clock()
            full_at = max(self._full_at.pop(name, now), now)
            wait = full_at + 60 / self._per_minute - now - 60.000001
            self._full_at[name] = full_at if wait > 0 else full_at + 60 / self._per_minute
            if len(self._full_at) > NAMES_MAX:
                del self._full_at[next(iter(self._full_at))]
        if wait > 0:
            message = f"That is over {self._per_minute:,} requests a minute. Wait a moment."
            raise HttpError(429, message, (("Retry-After", str(math.ceil(wait))),))
