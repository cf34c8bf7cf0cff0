"""Recordings, when they are turned on: moved from Twilio into the private store, and erasable."""

import logging

from calls.phone.twilio import Twilio
from gate.callers import SERVER, Caller
from gate.operations import Operation
from gate.road import Gate
from storage import Unwritable
from wire.messages import HttpError, Request, Response

TABLE = "calls.recordings"  # by errand: whose it is, and its digest unless it was erased
PATH = "/phone/recordings/{call}"
AUDIO = (
    ("Content-Type", "audio/mpeg"),
    ("Content-Disposition", 'attachment; filename="recording.mp3"'),
    ("Cache-Control", "no-store"),
)


class Recordings:
    def __init__(self, gate: Gate, twilio: Twilio) -> None:
        self._gate, self._twilio = gate, twilio

    def keep(self, dial: Operation, sid: str) -> None:
        """Twilio's copy is deleted only once Remit's is on the record, or is not wanted."""
        gate, call = self._gate, dial.commitment.terms["call"]

        def step() -> bool:
            is_first = gate.log.entry(TABLE, call) is None
            if is_first:
                entry = {"person": dial.person, "digest": digest}
                gate.log.note(SERVER, "recording.kept", TABLE, call, entry, dial.person)
            return is_first

        try:
            if gate.log.entry(TABLE, call) is None:
                digest = gate.items.put(self._twilio.recording(sid))
                if not gate.log.write(step):
                    gate.items.delete(digest)
            self._twilio.delete_recording(sid)
        except (OSError, Unwritable) as error:
            logging.getLogger("remit").warning("Recording %s stays at Twilio: %s", sid, error)

    def link(self, call: str) -> str | None:
        entry = self._gate.log.entry(TABLE, call)
        return self._gate.url + PATH.format(call=call) if entry and entry["digest"] else None

    def erase(self, caller: Caller, call: str) -> None:
        """Erase an errand's recording, even one that is still on its way from Twilio."""
        log = self._gate.log

        def step() -> str:
            digest = (log.entry(TABLE, call) or {}).get("digest", "")
            log.note(caller, "recording.erased", TABLE, call, {"person": "", "digest": ""})
            return str(digest)

        if digest := log.write(step):
            self._gate.erase(caller, "calls", digest)

    def download(self, request: Request, caller: Caller) -> Response:
        entry = self._gate.log.entry(TABLE, request.parts["call"])
        audio = entry and entry["person"] == caller.person and self._gate.items.get(entry["digest"])
        if not audio:
            raise HttpError(404, "There is no such recording.")
        return Response(200, audio, AUDIO)
