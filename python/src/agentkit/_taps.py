"""What a sender knows of the listeners that have no wire."""

import time

from .v1.envelope_pb2 import Presence

_LEASE = 5.0
#: For how long a new sender assumes a tap, since its roll call has yet to be answered.
_ASSUMED = 1.0
#: How long a tap is given to read a shared payload.
GRACE = 0.5
#: The burst that the server would hold for a tap.
_RESERVE = 16 << 20


class Taps:
    def __init__(self) -> None:
        #: Until when, on the monotonic clock, any tap counts, and one that cannot map.
        self.any_until, self.plain_until = time.monotonic() + _ASSUMED, 0.0
        #: How much shared memory is kept for taps. One that is only assumed gets none.
        self.reserve = 0

    def hear(self, presence: Presence) -> None:
        self.any_until = time.monotonic() + _LEASE
        if presence.maps:
            self.reserve = _RESERVE
        else:
            self.plain_until = self.any_until
