from pathlib import Path

from agentkit.testing import start


def test_sweep() -> None:
    with start(Path(__file__).with_name("sweep.py"), inputs=["tick"], outputs=["image"]) as node:
        node.send("tick", 3)
        event = node.next_event("image")
    image = event["value"].to_numpy().reshape(event["metadata"]["height"], event["metadata"]["width"], 3)
    assert image.any(axis=(0, 2)).nonzero()[0].tolist() == list(range(30, 40))
