"""As much HTTP/2 as the trials of limits need. A gRPC library is too polite, or too slow."""

import socket
import struct
from typing import NamedTuple

from serving import TOKEN

DATA, HEADERS, RESET, SETTINGS, WINDOW_UPDATE = 0, 1, 3, 4, 8
ACKNOWLEDGED, END_STREAM, END_HEADERS = 1, 1, 4
FIRST_WINDOW = 65_535
FRAME_BYTES = 16_384


class Frame(NamedTuple):
    kind: int
    flags: int
    stream: int
    payload: bytes


class Connection:
    def __init__(self, wire: socket.socket) -> None:
        self.wire = wire
        wire.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.send(Frame(SETTINGS, 0, 0, b""))

    def send(self, frame: Frame) -> None:
        head = struct.pack(">IBBI", len(frame.payload), frame.kind, frame.flags, frame.stream)
        self.wire.sendall(head[1:] + frame.payload)

    def receive(self) -> Frame:
        length, kind, flags, stream = struct.unpack(">IBBI", b"\0" + self.read(9))
        return Frame(kind, flags, stream, self.read(length))

    def read(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            piece = self.wire.recv(count - len(data))
            assert piece, "the server closed the connection"
            data += piece
        return data

    def open(self, stream: int, path: str) -> None:
        fields = {":method": "POST", ":scheme": "http", ":path": path}
        fields |= {"content-type": "application/grpc", "authorization": f"Bearer {TOKEN}"}
        block = "".join(f"\0{len(name):c}{name}{len(v):c}{v}" for name, v in fields.items())
        self.send(Frame(HEADERS, END_HEADERS, stream, block.encode()))

    def call(self, path: str, body: bytes) -> bytes | None:
        """The answer's first message, or None if the call ends without one."""
        self.open(1, path)
        # Those of the connection and of the stream.
        windows = [FIRST_WINDOW, FIRST_WINDOW]
        sent = 0
        while True:
            while piece := body[sent : sent + min(FRAME_BYTES, *windows)]:
                sent += len(piece)
                windows = [window - len(piece) for window in windows]
                self.send(Frame(DATA, END_STREAM if sent == len(body) else 0, 1, piece))
            kind, flags, stream, payload = self.receive()
            assert kind != RESET, payload
            if kind == SETTINGS and not flags:
                self.send(Frame(SETTINGS, ACKNOWLEDGED, 0, b""))
                # Setting 4 is a stream's first window.
                settings = dict(struct.iter_unpack(">HI", payload))
                windows[1] += settings.get(4, FIRST_WINDOW) - FIRST_WINDOW
            elif kind == WINDOW_UPDATE:
                windows[stream] += int.from_bytes(payload, "big")
            elif kind == DATA:
                return payload[5:]
            elif kind == HEADERS and flags & END_STREAM:
                return None
