"""Paho's client, made to take messages and acknowledge them in blocks.

Paho spends four system calls and some 60 µs on a message, which is twice what reading and storing
it take. So messages are taken out of the stream here, and paho is given every other packet.
"""

import ssl
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from socket import socket as Socket

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MessageType, MQTTProtocolVersion

from expert.ingest import Received

BLOCK_BYTES = 262_144

type Delivery = tuple[Received, int]  # With the id that acknowledges it, or 0 if none is wanted.

_ACKNOWLEDGEMENT = struct.Struct("!BBH")
# A queue comes all at once. A millisecond for each of a topic's messages keeps their order.
_TURN, _LAST_TURN = timedelta(milliseconds=1), 4_999
_QOS_1, _QOS_2, _RETAINED = 0b010, 0b100, 0b001


class BlockClient(Client):
    """For one connection, which the caller drives with `take`, `loop_write` and `loop_misc`."""

    def __init__(self, id: str, protocol: MQTTProtocolVersion) -> None:
        super().__init__(
            CallbackAPIVersion.VERSION2,
            id,
            clean_session=None if protocol == MQTTProtocolVersion.MQTTv5 else False,
            protocol=protocol,
            reconnect_on_failure=False,
        )
        self._unsplit, self._for_paho, self._has_ended = bytearray(), bytearray(), False
        self._since, self._turns = datetime.now(UTC), Counter[str]()

    def take(self) -> list[Delivery] | None:
        """The messages that the next block completes, or None if nothing has come."""
        try:
            block = super()._sock_recv(BLOCK_BYTES)
        except BlockingIOError:
            return None
        except OSError:
            block = b""
        self._unsplit += block
        self._has_ended = not block
        taken = list(self._split())
        while (self._for_paho or self._has_ended) and self.socket():
            self.loop_read()
        return taken

    @property
    def has_unread(self) -> bool:
        """Whether bytes are waiting that `select` cannot see."""
        return isinstance(socket := self.socket(), ssl.SSLSocket) and socket.pending() > 0

    def acknowledge(self, ids: Iterable[int]) -> None:
        """Acknowledge messages in one write."""
        packets = b"".join(_ACKNOWLEDGEMENT.pack(MessageType.PUBACK, 2, id) for id in ids if id)
        if packets and isinstance(socket := self.socket(), Socket):
            socket.settimeout(self.keepalive)
            socket.sendall(packets)
            socket.setblocking(False)

    def _split(self) -> Iterator[Delivery]:
        """Use up the whole packets, which are laid out as in sections 2 and 3.3 of MQTT 5."""
        data, start = self._unsplit, 0
        if (now := datetime.now(UTC)) > self._since + _TURN * max(self._turns.values(), default=0):
            self._since, self._turns = now, Counter()
        has_properties = self.protocol == MQTTProtocolVersion.MQTTv5
        while (span := _counted(data, start + 1)) and span[1] <= len(data):
            kind, (at, end) = data[start], span
            # No subscription of ours brings QoS 2.
            if kind & 0xF0 != MessageType.PUBLISH or kind & _QOS_2:
                self._for_paho += data[start:end]
            else:
                topic = data[at + 2 : (at := at + 2 + (data[at] << 8 | data[at + 1]))]
                id, at = (data[at] << 8 | data[at + 1], at + 2) if kind & _QOS_1 else (0, at)
                if has_properties and (properties := _counted(data, at)):
                    at = properties[1]
                payload, name = bytes(data[at:end]), topic.decode(errors="replace")
                arrival = self._since + _TURN * (turn := self._turns[name])
                self._turns[name] = min(turn + 1, _LAST_TURN)
                yield (
                    Received(payload, topic=name, arrival=arrival, retained=kind & _RETAINED > 0),
                    id,
                )
            start = end
        del data[:start]

    def _sock_recv(self, bufsize: int) -> bytes:
        if not self._for_paho and not self._has_ended:
            raise BlockingIOError
        data = bytes(self._for_paho[:bufsize])
        del self._for_paho[:bufsize]
        return data


def _counted(data: bytearray, at: int) -> tuple[int, int] | None:
    """The start and end of the bytes whose count stands here, if all of that count has come."""
    count = 0
    for place, byte in enumerate(data[at : at + 4]):
        count |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return at + place + 1, at + place + 1 + count
    return None
