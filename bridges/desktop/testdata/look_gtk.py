"""A GTK 3 window for the tests of Look. It runs each line that comes from the socket in its argument."""

import socket
import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402 - the version is chosen first

window = Gtk.Window(title="GTK form")
column = Gtk.Box(orientation="vertical")
overlay = Gtk.Overlay(child=column)
window.add(overlay)

grid = Gtk.Grid()
name, secret, colour = Gtk.Entry(text="Ann"), Gtk.Entry(text="hunter2", visibility=False), Gtk.ComboBoxText()
for option in "Red", "Green":
    colour.append_text(option)
colour.set_active(0)
labels = []
for row, (text, field) in enumerate([("Name", name), ("Password", secret), ("Colour", colour)]):
    labels.append(Gtk.Label(label=text, mnemonic_widget=field))
    grid.attach(labels[-1], 0, row, 1, 1)
    grid.attach(field, 1, row, 1, 1)

agree, save = Gtk.CheckButton(label="Agree"), Gtk.Button(label="Save", can_default=True)
volume = Gtk.Scale(adjustment=Gtk.Adjustment(value=3, upper=10), draw_value=False)
swatch = Gtk.Label(label="Swatch")
style = Gtk.CssProvider()
style.load_from_data(b"* {background: #ff00ff}")
swatch.get_style_context().add_provider(style, 1000)

tabs = Gtk.Notebook()
for page in "One", "Two":
    tabs.append_page(Gtk.Label(label="Page " + page), Gtk.Label(label=page))

tall = Gtk.Box(orientation="vertical")
for text in "Near", "Middle", "Far":
    tall.add(Gtk.Button(label=text))
area = Gtk.ScrolledWindow(child=tall, height_request=50)

people = Gtk.ListStore(str, str)
for person in ("Ann", "31"), ("Bob", "42"):
    people.append(person)
table = Gtk.TreeView(model=people)
for i, title in enumerate(["Who", "Age"]):
    table.append_column(Gtk.TreeViewColumn(title, Gtk.CellRendererText(), text=i))

hidden = Gtk.Label(label="Hidden", no_show_all=True)
for part in grid, agree, volume, swatch, hidden, tabs, area, Gtk.ScrolledWindow(child=table, height_request=80), save:
    column.add(part)
window.show_all()
save.grab_default()


def obey(*_):
    exec(orders.readline(), globals())
    GLib.idle_add(lambda: line.send(b"\n") and False, priority=GLib.PRIORITY_LOW)
    return True


line = socket.socket(socket.AF_UNIX)
line.connect(sys.argv[1])
orders = line.makefile()
GLib.io_add_watch(line, GLib.PRIORITY_DEFAULT, GLib.IO_IN, obey)
Gtk.main()
