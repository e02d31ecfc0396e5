"""A program whose only accessibility is AccessKit's. It appends what it is told to accesskit.log.

As in egui or a game, its window is a bare surface, here from Xlib. It takes keys
from that window, and clicks and the focus from AccessKit's action requests.
"""

import ctypes as c
import threading

import accesskit as ak

WINDOW, FIELD, RUN, DOUBLE, ADD, TOTAL = range(6)
X, Y, WIDTH, HEIGHT = 700, 500, 300, 160
KEY_PRESS, FOCUS_IN, FOCUS_OUT = 2, 9, 10
EVENTS, CONTROL = 1 << 0 | 1 << 21, 1 << 2


class KeyEvent(c.Structure):
    _fields_ = (
        ("type", c.c_int),
        ("head", c.c_ulong * 7),
        ("place", c.c_int * 4),
        ("state", c.c_uint),
        ("rest", c.c_long * 24),
    )


class Tally:
    def __init__(self):
        self.lock = threading.Lock()
        self.text, self.selected, self.double, self.total, self.focus = "old", False, False, 0, WINDOW
        self.adapter = ak.unix.Adapter(self.tree, self.act, lambda: None)

    def tree(self):
        def node(role, row, label=None, action=None):
            n = ak.Node(role)
            n.set_bounds(ak.Rect(10, 10 + 35 * row, 290, 40 + 35 * row))
            if label:
                n.set_label(label)
            if action is not None:
                n.add_action(action)
            return n

        window = ak.Node(ak.Role.WINDOW)
        window.set_label("Tally")
        window.set_children([FIELD, DOUBLE, ADD, TOTAL])
        field = node(ak.Role.TEXT_INPUT, 0, "Item", ak.Action.FOCUS)
        field.set_children([RUN])
        run = node(ak.Role.TEXT_RUN, 0)
        run.set_value(self.text)
        run.set_character_lengths([len(letter.encode()) for letter in self.text])
        double = node(ak.Role.CHECK_BOX, 1, "Double", ak.Action.CLICK)
        double.set_toggled(ak.Toggled.TRUE if self.double else ak.Toggled.FALSE)
        total = node(ak.Role.LABEL, 3)
        total.set_value(f"Total {self.total}")
        add = node(ak.Role.BUTTON, 2, "Add", ak.Action.CLICK)
        update = ak.TreeUpdate(self.focus)
        update.tree = ak.Tree(WINDOW)
        update.nodes.extend(
            [(WINDOW, window), (FIELD, field), (RUN, run), (DOUBLE, double), (ADD, add), (TOTAL, total)]
        )
        return update

    def act(self, request):
        # AccessKit calls this on a thread of its own, where its tree cannot be updated.
        threading.Thread(target=self.perform, args=(request.action, request.target)).start()

    def perform(self, action, target):
        with self.lock:
            if action == ak.Action.FOCUS:
                self.focus = target
            elif target == DOUBLE:
                self.double = not self.double
            elif target == ADD:
                self.total += 2 if self.double else 1
                with open("accesskit.log", "a", encoding="utf-8") as log:
                    print(self.text, self.total, file=log)
            self.adapter.update_if_active(self.tree)

    def key(self, text, control):
        with self.lock:
            if self.focus != FIELD or not text:
                return
            if control:
                self.selected = text == "\x01"
                return
            kept = "" if self.selected else self.text
            self.text, self.selected = kept + text if text.isprintable() else kept[:-1], False
            self.adapter.update_if_active(self.tree)


def main():
    xlib = c.CDLL("libX11.so.6")
    xlib.XOpenDisplay.restype = c.c_void_p
    xlib.XDefaultRootWindow.restype = xlib.XCreateSimpleWindow.restype = c.c_ulong
    display = c.c_void_p(xlib.XOpenDisplay(None))
    root, grey = c.c_ulong(xlib.XDefaultRootWindow(display)), c.c_ulong(0xCCCCCC)
    window = c.c_ulong(xlib.XCreateSimpleWindow(display, root, X, Y, WIDTH, HEIGHT, 0, grey, grey))
    xlib.XStoreName(display, window, b"Tally")
    xlib.XSelectInput(display, window, c.c_long(EVENTS))
    xlib.XMapWindow(display, window)

    tally = Tally()
    bounds = ak.Rect(X, Y, X + WIDTH, Y + HEIGHT)
    tally.adapter.set_root_window_bounds(bounds, bounds)
    event, text = KeyEvent(), c.create_string_buffer(8)
    while True:
        xlib.XNextEvent(display, c.byref(event))
        if event.type == KEY_PRESS:
            length = xlib.XLookupString(c.byref(event), text, len(text), None, None)
            tally.key(text.raw[:length].decode("latin-1"), event.state & CONTROL)
        elif event.type in (FOCUS_IN, FOCUS_OUT):
            with tally.lock:
                tally.adapter.update_window_focus_state(event.type == FOCUS_IN)


main()
