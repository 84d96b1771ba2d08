"""A TCP proxy on loopback that delays and narrows the link to a local port."""

import asyncio
from contextlib import suppress

PACKET_BYTES = 4096


class SlowProxy:
    """All connections share the link's rate in each direction. Connecting takes a round trip."""

    def __init__(self, port: int, delay: float, bits_a_second: float) -> None:
        self._port, self._delay, self._rate = port, delay, bits_a_second / 8
        self._free_at = {"up": 0.0, "down": 0.0}

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_server(self._connect, "127.0.0.1", 0)

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.CancelledError):
            await asyncio.sleep(2 * self._delay)
            replies, requests = await asyncio.open_connection("127.0.0.1", self._port)
            await asyncio.gather(
                self._carry(reader, requests, "up"), self._carry(replies, writer, "down")
            )

    async def _carry(
        self, source: asyncio.StreamReader, target: asyncio.StreamWriter, way: str
    ) -> None:
        loop = asyncio.get_running_loop()

        def deliver(packet: bytes) -> None:
            if not target.is_closing():
                target.write(packet)

        try:
            while packet := await source.read(PACKET_BYTES):
                self._free_at[way] = max(self._free_at[way], loop.time()) + len(packet) / self._rate
                loop.call_at(self._free_at[way] + self._delay, deliver, packet)
        finally:
            loop.call_at(max(self._free_at[way], loop.time()) + self._delay + 0.001, target.close)
