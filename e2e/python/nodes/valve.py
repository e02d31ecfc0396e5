"""An actuator whose level is the file ID, with actions that misbehave. It notes each normal start in "work"."""

import ctypes
import logging
import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from agentkit import Actuator, Business, Node, action


@dataclass
class Config:
    greeting: str = "hello"


@dataclass
class Target:
    name: str


def open_valve(node, safe):
    def drive(level):
        Path(f"{node.id}.new").write_text(f"{level}\n")
        Path(f"{node.id}.new").replace(node.id)

    if Path("unplugged").exists():
        raise OSError("the valve is unplugged")
    return drive


@action("read")
def greet(target: Target, times: int = 1, pause: timedelta = timedelta(seconds=1)) -> str:
    """Greets someone."""
    return f"{node.config.greeting} {target.name} x{times} after {pause.total_seconds()}"


@action("act")
def refuse() -> None:
    """Is always refused."""
    raise Business("not today")


@action("act")
def hang(keep_lock: bool = False) -> None:
    """Never returns."""
    logging.info("hanging")
    (ctypes.PyDLL(None).sleep if keep_lock else time.sleep)(3600)


@action("act")
def crash(in_thread: bool = False) -> None:
    """Makes the script raise."""
    if in_thread:
        threading.Thread(target=lambda: {}["in a thread"]).start()
    else:
        Path(f"{node.id}.crash").touch()


try:
    node = Node(config=Config, actuator=Actuator(int, open_valve), actions=[greet, refuse, hang, crash])
finally:
    with open("work", "a") as work:
        work.write("started\n")
while node.next(timeout=0.05):
    if (order := Path(f"{node.id}.crash")).exists():
        order.unlink()
        raise RuntimeError("out of order")
