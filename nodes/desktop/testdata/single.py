"""A single-instance GTK program. A second start opens another window if its argument is "new".

Its first window asks before it closes. It writes its environment to the file "environment" in HOME.
"""

import os
import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gio, Gtk  # noqa: E402


def ask(window: Gtk.Window, _event: object) -> bool:
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, title="Unsaved", text="Keep the draft?")
    dialog.show()
    return True


def start(app: Gtk.Application, line: Gio.ApplicationCommandLine) -> int:
    count = len(app.get_windows())
    if count == 0 or "new" in line.get_arguments():
        window = Gtk.ApplicationWindow(application=app, title=f"Draft {count + 1}")
        window.add(Gtk.Label(label=f"Text {count + 1}"))
        if count == 0:
            window.connect("delete-event", ask)
            Path.home().joinpath("environment").write_text("".join(f"{k}={v}\n" for k, v in os.environ.items()))
        window.show_all()
    return 0


app = Gtk.Application(application_id="test.Single", flags=Gio.ApplicationFlags.HANDLES_COMMAND_LINE)
app.connect("command-line", start)
sys.exit(app.run(sys.argv))
