"""Makes the SDK work as it does on other systems than Linux: through nats-py, with no shared memory."""

import select

del select.epoll
