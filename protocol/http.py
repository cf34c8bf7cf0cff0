"""The Streamable HTTP transport."""

from typing import Any

from protocol import messages
from protocol.dispatch import Dispatcher
from wire.messages import JSON, Request, Response


def serve(dispatcher: Dispatcher, request: Request, caller: Any) -> Response:
    try:
        message = messages.decode(request.body)
    except messages.ProtocolError as error:
        return Response(400, messages.failure(None, error).encode(), JSON)
    reply = dispatcher.handle(message, caller)
    if reply is None:
        return Response(202)
    status = 400 if reply.code == messages.INVALID_REQUEST else 200
    return Response(status, reply.text.encode(), JSON)
