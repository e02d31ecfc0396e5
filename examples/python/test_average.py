from pathlib import Path

from agentkit.testing import start

SCRIPT = Path(__file__).with_name("average.py")


def test_average() -> None:
    with start(SCRIPT, inputs=["reading"], outputs=["mean"], config={"window": 2}) as node:
        for celsius, mean in [(10, 10), (20, 15), (40, 30)]:
            node.send("reading", {"celsius": celsius})
            assert node.next("mean") == mean
        node.call("reset")
        node.send("reading", {"celsius": 7})
        assert node.next("mean") == 7
