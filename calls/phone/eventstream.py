"""AWS event-stream frames, as Transcribe's WebSocket carries them: one in each message.

frame  = total length | headers' length | CRC of those | headers | payload | CRC of all before
header = name's length | name | type | value
"""

import struct
import zlib
from collections.abc import Mapping

STRING, BYTES = 7, 6  # the two types whose value starts with its length
FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
PRELUDE_BYTES, CRC_BYTES = 12, 4


def encode(headers: Mapping[str, str], payload: bytes) -> bytes:
    head = b""
    for name, text in headers.items():
        value = text.encode()
        head += bytes([len(name)]) + name.encode() + struct.pack("!BH", STRING, len(value)) + value
    total = PRELUDE_BYTES + len(head) + len(payload) + CRC_BYTES
    return _with_crc(_with_crc(struct.pack("!II", total, len(head))) + head + payload)


def decode(frame: bytes) -> tuple[dict[str, str], bytes]:
    """The headers that are strings, and the payload. A damaged frame is a `ValueError`."""
    total, end = int.from_bytes(frame[:4]), PRELUDE_BYTES + int.from_bytes(frame[4:8])
    if total != len(frame) or end > total - CRC_BYTES:
        raise ValueError("a frame's lengths are wrong")
    if frame[:PRELUDE_BYTES] != _with_crc(frame[:8]) or frame != _with_crc(frame[:-CRC_BYTES]):
        raise ValueError("a frame's checksum is wrong")
    headers, at = {}, PRELUDE_BYTES
    while at < end:
        name, at = frame[at + 1 : at + 1 + frame[at]], at + 1 + frame[at]
        kind, at = frame[at] if at < end else None, at + 1
        if kind in (STRING, BYTES):
            size, at = int.from_bytes(frame[at : at + 2]), at + 2
        elif kind in FIXED_SIZES:
            size = FIXED_SIZES[kind]
        else:
            raise ValueError("a frame's header has no known type")
        if kind == STRING:
            headers[name.decode()] = frame[at : at + size].decode()
        at += size
    if at != end:
        raise ValueError("a frame's headers run into its payload")
    return headers, frame[end:-CRC_BYTES]


def _with_crc(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(CRC_BYTES)
