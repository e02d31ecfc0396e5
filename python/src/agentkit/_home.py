"""Finds a running flow in AgentKit's state folder, for a dynamic node. It follows internal/home."""

import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote


def _home() -> Path:
    if chosen := os.environ.get("AGENTKIT_HOME"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_STATE_HOME") or (os.environ.get("LOCALAPPDATA", "") if os.name == "nt" else "")
    return (Path(base) if os.path.isabs(base) else Path.home() / ".local" / "state") / "agentkit"


def is_running(flow: Path) -> bool:
    if sys.platform == "win32":
        return (flow / "bus.json").exists()
    import fcntl

    try:
        with open(flow / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def pick_flow(name: str) -> Path:
    """Return the folder of the running flow with this name or, for "", of the only one."""
    running = {unquote(flow.name): flow for flow in sorted(_home().glob("flows/*")) if is_running(flow)}
    if not running:
        raise LookupError(f"no flow is running in {_home()}; start one with `agentkit run`")
    if not name and len(running) == 1:
        return running.popitem()[1]
    if name not in running:
        raise LookupError(f"set AGENTKIT_FLOW to one of the flows that are running: {', '.join(running)}")
    return running[name]


def dynamic_launch(flow: Path, node: str) -> bytes:
    escaped = re.sub(r"[^\w\x80-\U0010ffff-]", lambda match: f"%{ord(match[0]):02X}", node)
    try:
        return (flow / "dynamic" / f"{escaped}.json").read_bytes()
    except OSError:
        raise LookupError(
            f"flow {unquote(flow.name)!r} has no node with this id and `path: dynamic`; add one, or set AGENTKIT_NODE"
        ) from None
