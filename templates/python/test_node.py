import unittest
from pathlib import Path

from agentkit import Transient
from agentkit.testing import start

SCRIPT = Path(__file__).with_name("node.py")


class NodeTest(unittest.TestCase):
    def test_node(self) -> None:
        with start(SCRIPT, inputs=["tick"], outputs=["reading"], config={"file": "unused"}) as node:
            simulated = node.sim_dir / "my-device.value"

            simulated.write_text("7\n")
            node.send("tick", 1)
            self.assertEqual(node.next("reading"), {"value": 7})

            simulated.write_text("8\n")
            self.assertEqual(node.call("read"), {"value": 8})

            simulated.write_text("garbage\n")
            with self.assertLogs(level="ERROR"):
                self.assertRaises(Transient, node.call, "read")
