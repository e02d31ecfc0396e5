"""The controls that TestControls works, in the GTK that the argument names. It prints each event on a line."""

import signal
import sys

import gi

GTK4 = sys.argv[1] == "4"
gi.require_version("Gtk", "4.0" if GTK4 else "3.0")
from gi.repository import GLib, Gtk  # noqa: E402


def report(*event: object) -> None:
    print("event", *event, flush=True)


def box(orientation: Gtk.Orientation, *children: Gtk.Widget) -> Gtk.Box:
    widget = Gtk.Box(orientation=orientation, spacing=4)
    for child in children:
        (widget.append if GTK4 else widget.add)(child)
    return widget


def named(name: str, widget: Gtk.Widget) -> Gtk.Widget:
    if GTK4:
        widget.update_property([Gtk.AccessibleProperty.LABEL], [name])
    else:
        widget.get_accessible().set_name(name)
    return widget


def button(name: str) -> Gtk.Button:
    widget = Gtk.Button(label=name)
    widget.connect("clicked", lambda _: report(name.lower()))
    return widget


def scrolled(child: Gtk.Widget) -> Gtk.Widget:
    return Gtk.ScrolledWindow(child=child, width_request=200, height_request=200)


def ask(window: Gtk.Window) -> None:
    """Run a dialog inside the handler that asked for it, as many programs do."""
    dialog = Gtk.MessageDialog(transient_for=window, modal=True, text="Delete it?", buttons=Gtk.ButtonsType.YES_NO)
    dialog.set_default_response(Gtk.ResponseType.YES)
    loop = GLib.MainLoop()

    def answered(_: Gtk.Dialog, response: int) -> None:
        report("yes" if response == Gtk.ResponseType.YES else "no")
        dialog.destroy()
        loop.quit()

    dialog.connect("response", answered)
    dialog.present()
    loop.run()


def sizes() -> Gtk.Widget:
    names = [f"Size {i}" for i in range(1, 15)]
    if GTK4:
        widget = Gtk.DropDown.new_from_strings(names)
        widget.connect("notify::selected", lambda *_: report("size", widget.get_selected() + 1))
        return widget
    widget = Gtk.ComboBoxText()
    for name in names:
        widget.append_text(name)
    widget.set_active(0)
    widget.connect("changed", lambda _: report("size", widget.get_active() + 1))
    # The last choice makes it hang.
    widget.connect("changed", lambda _: signal.raise_signal(signal.SIGSTOP) if widget.get_active() == 13 else None)
    return widget


def values() -> list[Gtk.Widget]:
    name, secret = Gtk.Entry(), Gtk.PasswordEntry() if GTK4 else Gtk.Entry(visibility=False)
    for field in (name, secret):
        field.connect("activate", lambda field: report("entered", field.get_text()))
    count = Gtk.SpinButton.new_with_range(0, 100, 1)
    count.connect("value-changed", lambda _: report("count", count.get_value_as_int()))
    volume = Gtk.Scale.new_with_range(Gtk.Orientation.HORIZONTAL, 0, 100, 1)
    volume.connect("value-changed", lambda _: report("volume", round(volume.get_value())))
    agree = Gtk.CheckButton(label="Agree")
    agree.connect("toggled", lambda _: report("agree"))
    names = {"Name": name, "Secret": secret, "Count": count, "Volume": volume, "Size": sizes()}
    return [*(named(label, widget) for label, widget in names.items()), agree]


def tabs() -> Gtk.Widget:
    book = Gtk.Notebook()
    book.append_page(Gtk.Label(label="Nothing"), Gtk.Label(label="One"))
    book.append_page(button("Inner"), Gtk.Label(label="Two"))
    return book


def table() -> Gtk.Widget:
    if GTK4:  # Its tree view has no accessibility.
        rows = Gtk.ListBox()
        for i in range(1, 41):
            rows.append(Gtk.Label(label=f"Line {i}"))
        rows.connect("row-selected", lambda _, row: report("line", row.get_index() + 1))
        return scrolled(rows)
    store = Gtk.ListStore(str)
    for i in range(1, 41):
        store.append([f"Line {i}"])
    view = Gtk.TreeView(model=store)
    view.append_column(Gtk.TreeViewColumn("Lines", Gtk.CellRendererText(), text=0))
    view.connect("cursor-changed", lambda _: report("line", view.get_cursor().path[0] + 1))
    return scrolled(view)


def fruit() -> Gtk.Widget:
    rows = Gtk.ListBox(selection_mode=Gtk.SelectionMode.MULTIPLE)
    for name in ("Apple", "Pear", "Plum"):
        rows.insert(Gtk.Label(label=name), -1)
    return named("Fruit", rows)


def menus(window: Gtk.Window) -> list[Gtk.Widget]:
    if GTK4:
        return []
    bar, top, menu, item = Gtk.MenuBar(), Gtk.MenuItem(label="File"), Gtk.Menu(), Gtk.MenuItem(label="Question")
    item.connect("activate", lambda _: ask(window))
    menu.append(item)
    top.set_submenu(menu)
    bar.append(top)
    return [bar]


def main() -> None:
    window = Gtk.Window(title="Controls")
    asking = Gtk.Button(label="Ask")
    asking.connect("clicked", lambda _: ask(window))
    controls = box(Gtk.Orientation.VERTICAL, *menus(window), *values(), button("Add"), asking, tabs(), fruit())
    window.set_property("child", box(Gtk.Orientation.HORIZONTAL, controls, table()))
    (window.present if GTK4 else window.show_all)()
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
