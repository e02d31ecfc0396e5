import sys

import pytest
from rig import Rig, errors


@pytest.fixture
def rig():
    if sys.platform != "linux":
        pytest.skip("shared memory and direct edges need Linux")
    made = Rig()
    yield made
    made.server.close()
    caught, errors[:] = errors[:], []
    assert not caught
