"""What a load balancer and Prometheus ask. Health and readiness take no credential and any Host."""

import threading
import time
from collections import Counter

from web.site import Site
from wire.messages import HttpError, Request, Response, json_response

PROMETHEUS = (("Content-Type", "text/plain; version=0.0.4; charset=utf-8"),)


class Watched:
    """Stands before the site, and counts what it answers."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._statuses: Counter[int] = Counter()
        self._seconds = 0.0
        site.routes.add("GET", "/metrics", self._metrics)

    def __call__(self, request: Request) -> Response:
        if request.path in ("/healthz", "/readyz"):
            well = request.path == "/healthz" or self._site.gate.log.writable
            return json_response({"status": "ok" if well else "unwritable"}, 200 if well else 503)
        started, status = time.perf_counter(), 500
        try:
            response = self._site(request)
            status = response.status
            return response
        except HttpError as error:
            status = error.response.status
            raise
        finally:
            self._statuses[status] += 1
            self._seconds += time.perf_counter() - started

    def _metrics(self, request: Request) -> Response:
        caller, gate = self._site.bearer(request), self._site.gate
        if "owner" not in caller.roles or caller.desks is not None:
            raise HttpError(403, "Metrics are for the owner, or a token made for the owner.")
        held = Counter((op.commitment.kind, op.status) for op in gate.open_operations())
        families: dict[str, dict[str, float]] = {
            "requests_total counter": {
                f'{{status="{s}"}}': n for s, n in self._statuses.copy().items()
            },
            "request_seconds_total counter": {"": round(self._seconds, 6)},
            "log_records_total counter": {"": gate.log.state.head.seq},
            "log_writable gauge": {"": int(gate.log.writable)},
            "open_operations gauge": {
                f'{{kind="{k}",status="{s}"}}': n for (k, s), n in held.items()
            },
            "threads gauge": {"": threading.active_count()},
        }
        lines = []
        for family, samples in families.items():
            lines.append(f"# TYPE remit_{family}")
            lines += [f"remit_{family.split()[0]}{labels} {n}" for labels, n in samples.items()]
        return Response(200, "\n".join([*lines, ""]).encode(), PROMETHEUS)
