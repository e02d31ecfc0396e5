"""A GTK program that prints what it receives, one line for each thing."""

import sys
import time

import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, Gtk  # noqa: E402 - the version is chosen first

MODIFIERS = {"Control+": 4, "Alt+": 8, "Meta+": 64, "Shift+": 1}


def say(window, *words):
    print(window.get_title(), *words, flush=True)


def on_key(window, event):
    name, code = Gdk.keyval_name(event.keyval), Gdk.keyval_to_unicode(event.keyval)
    if name.endswith(("_L", "_R", "_Shift", "_Lock")):
        return True
    if code >= 32 and code != 127 and not event.state & (4 | 8 | 64):
        say(window, "text", code)
        return True
    say(window, "key", "".join(m for m, bit in MODIFIERS.items() if event.state & bit) + name)
    if name == "F2":
        show("dialog", 100, 60, window)
    elif name == "F3":
        time.sleep(0.3)  # busy, while more keys arrive
    elif name == "F4":
        menu.popup_at_widget(window, Gdk.Gravity.CENTER, Gdk.Gravity.NORTH_WEST, event)
    return True


def on_button(window, event):
    kinds = {Gdk.EventType.BUTTON_PRESS: "press", Gdk.EventType.BUTTON_RELEASE: "release"}
    say(window, kinds.get(event.type, "double"), event.button, f"{event.x:.0f},{event.y:.0f}")
    return True


def on_close(window, _):
    say(window, "close")
    return window.get_transient_for() is None  # only a dialog agrees


def show(title, width, height, owner=None):
    window = Gtk.Window(
        title=title, default_width=width, default_height=height, transient_for=owner, resizable=owner is None
    )
    window.set_type_hint(Gdk.WindowTypeHint.DIALOG if owner else Gdk.WindowTypeHint.NORMAL)
    window.add_events(Gdk.EventMask.BUTTON_PRESS_MASK | Gdk.EventMask.BUTTON_RELEASE_MASK | Gdk.EventMask.SCROLL_MASK)
    window.connect("key-press-event", on_key)
    window.connect("button-press-event", on_button)
    window.connect("button-release-event", on_button)
    window.connect("scroll-event", lambda w, event: say(w, "wheel", event.direction.value_nick))
    window.connect("delete-event", on_close)
    window.show_all()


Gdk.set_program_class("Witness")
style = Gtk.CssProvider()
style.load_from_data(b"window.background { background: #ff8400 }")
Gtk.StyleContext.add_provider_for_screen(Gdk.Screen.get_default(), style, Gtk.STYLE_PROVIDER_PRIORITY_USER)
menu, item = Gtk.Menu(), Gtk.MenuItem(label="item")
item.connect("activate", lambda _: print("menu chosen", flush=True))
menu.append(item)
menu.show_all()
show(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
Gtk.main()
