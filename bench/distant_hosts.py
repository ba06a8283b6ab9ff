"""Two hosts whose link holds each packet back. Not every kernel has netem to do so."""

import collections
import fcntl
import os
import select
import struct
import threading
import time

from tools.hosts import Hosts, ip

# From linux/if_tun.h.
TUNSETIFF = 0x400454CA
TAP_WITH_BARE_FRAMES = 0x1002

# The largest that a tap takes. With small frames, the relay would need a core.
FRAME_BYTES = 65521


class DistantHosts(Hosts):
    def __init__(self, delay: float) -> None:
        super().__init__(2)
        self._delay = delay
        self._ended = threading.Event()

    def _connect(self) -> None:
        relay = threading.Thread(target=self._relay, args=[self._tap(0), self._tap(1)])
        relay.start()
        self._undo.callback(relay.join)
        self._undo.callback(self._ended.set)

    def _tap(self, host: int) -> int:
        tap = os.open("/dev/net/tun", os.O_RDWR)
        self._undo.callback(os.close, tap)
        name = f"copse{os.getpid()}"
        fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITH_BARE_FRAMES))
        ip("link", "set", name, "netns", self.namespace(host))
        inside = ["-n", self.namespace(host)]
        ip(*inside, "link", "set", name, "name", "wire", "mtu", FRAME_BYTES, "up")
        return tap

    def _relay(self, one: int, other: int) -> None:
        held: collections.deque[tuple[float, int, bytes]] = collections.deque()
        while not self._ended.is_set():
            patience = max(0.0, held[0][0] - time.monotonic()) if held else 0.1
            for tap in select.select([one, other], [], [], patience)[0]:
                frame = os.read(tap, 1 << 17)
                held.append((time.monotonic() + self._delay, one + other - tap, frame))
            while held and held[0][0] <= time.monotonic():
                os.write(*held.popleft()[1:])
