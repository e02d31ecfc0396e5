"""A bus within one process, for agentkit.testing."""

import queue
import threading
from collections.abc import Callable
from fnmatch import fnmatchcase

from ._bus import Bus, Handler


class Server:
    """Delivers every message in the order of publishing, on one thread."""

    def __init__(self) -> None:
        self.subscriptions: list[tuple[MemoryBus, str, Handler]] = []
        self.queue: queue.SimpleQueue[tuple[str, bytes] | threading.Event | None] = queue.SimpleQueue()
        threading.Thread(target=self._deliver, name="agentkit test bus", daemon=True).start()

    def close(self) -> None:
        self.queue.put(None)

    def _deliver(self) -> None:
        while (item := self.queue.get()) is not None:
            if isinstance(item, threading.Event):
                item.set()
                continue
            for bus, pattern, handle in list(self.subscriptions):
                if bus.is_open and fnmatchcase(item[0], pattern):
                    try:
                        handle(*item)
                    except Exception as error:
                        bus.fail(error)


class MemoryBus(Bus):
    def __init__(self, server: Server, fail: Callable[[Exception], None]) -> None:
        super().__init__()
        self._server, self.fail = server, fail
        self.is_open = True

    def publish(self, subject: str, data: bytes) -> bool:
        self._server.queue.put((subject, data))
        return True

    def await_room(self, timeout: float) -> bool:
        return True

    def subscribe(self, subject: str, handle: Handler) -> None:
        self._server.subscriptions.append((self, subject, handle))

    def sync(self) -> bool:
        passed = threading.Event()
        self._server.queue.put(passed)
        return passed.wait(2)

    def close(self) -> None:
        self.is_open = False
