"""The app that package screentest describes, in GTK 3. It prints each event on a line."""

from collections.abc import Callable
from functools import partial

import gi

gi.require_versions({"Atk": "1.0", "Gdk": "3.0", "Gtk": "3.0"})
from gi.repository import Atk, Gdk, GLib, Gtk  # noqa: E402

LATER_MS = 1000


def report(event: str) -> None:
    print(f"event {event}", flush=True)


def described(widget: Gtk.Widget, name: str = "", role: Atk.Role | None = None) -> Gtk.Widget:
    if name:
        widget.get_accessible().set_name(name)
    if role:
        widget.get_accessible().set_role(role)
    return widget


def button(name: str, clicked: Callable[[], object]) -> Gtk.Button:
    widget = Gtk.Button(label=name)
    widget.connect("clicked", lambda _: clicked())
    return widget


def reporter(name: str, event: str) -> Gtk.Button:
    return button(name, partial(report, event))


def field(name: str, **properties: object) -> Gtk.Entry:
    return described(Gtk.Entry(**properties), name)


def hidden(widget: Gtk.Widget) -> Gtk.Widget:
    widget.show_all()
    widget.set_no_show_all(True)
    widget.hide()
    return widget


def box(orientation: Gtk.Orientation, *children: Gtk.Widget) -> Gtk.Box:
    widget = Gtk.Box(orientation=orientation, spacing=4)
    for child in children:
        widget.add(child)
    return widget


row = partial(box, Gtk.Orientation.HORIZONTAL)
column = partial(box, Gtk.Orientation.VERTICAL)


def heading(text: str) -> Gtk.Widget:
    return described(Gtk.Label(label=text), role=Atk.Role.HEADING)


def form() -> Gtk.Widget:
    name, password = field("Name"), field("Password", visibility=False)
    remember = Gtk.CheckButton(label="Remember")
    colour = described(Gtk.ComboBoxText(), "Colour")
    for option in ("Red", "Green", "7"):
        colour.append_text(option)
    colour.set_active(0)
    saved = hidden(Gtk.Label(label="Saved"))

    def save() -> None:
        checked = str(remember.get_active()).lower()
        report(f"save {name.get_text()}/{password.get_text()}/{checked}/{colour.get_active_text()}")
        saved.show()

    name.connect("activate", lambda _: save())
    locked = reporter("Locked", "locked")
    locked.set_sensitive(False)
    return column(
        row(name, password),
        row(field("Code", max_length=4), field("Serial", text="S-1", editable=False)),
        row(remember, colour),
        row(button("Save", save), locked, reporter("Idle", "idle"), reporter("保存 🙂", "chinese"), saved),
    )


def people() -> Gtk.Widget:
    items = Gtk.ListBox(selection_mode=Gtk.SelectionMode.NONE)
    for who in ("Alice", "Bob"):
        items.add(row(Gtk.Label(label=who, width_chars=8), reporter("Edit", f"edit {who}")))
    return items


def changing() -> Gtk.Widget:
    late = hidden(reporter("Late", "late"))
    curtain = hidden(Gtk.EventBox(child=Gtk.Label(label="Curtain")))
    covered = Gtk.Overlay(child=reporter("Under", "under"))
    covered.add_overlay(curtain)
    vanish = reporter("Vanish", "vanish")
    vanish.connect("clicked", Gtk.Widget.destroy)
    return column(
        row(covered, button("Cover", curtain.show), button("Lift", lambda: GLib.timeout_add(LATER_MS, curtain.hide))),
        row(button("Load", lambda: GLib.timeout_add(LATER_MS, late.show)), vanish, late),
    )


def dragging() -> Gtk.Widget:
    card, tray = (Gtk.EventBox(child=Gtk.Label(label=text, width_chars=12)) for text in ("Card", "Tray"))
    card.drag_source_set(Gdk.ModifierType.BUTTON1_MASK, [], Gdk.DragAction.COPY)
    card.drag_source_add_text_targets()
    card.connect("drag-data-get", lambda _widget, _context, data, *_: data.set_text("card", -1))
    tray.drag_dest_set(Gtk.DestDefaults.ALL, [], Gdk.DragAction.COPY)
    tray.drag_dest_add_text_targets()
    tray.connect("drag-data-received", lambda *_: report("drop"))
    return row(card, tray)


def payment() -> Gtk.Widget:
    amount = field("Amount")
    amount.connect("activate", lambda _: report("pay"))
    return row(amount, reporter("Pay now", "pay"))


def rows() -> Gtk.Widget:
    area = Gtk.ScrolledWindow(width_request=160, height_request=300, valign=Gtk.Align.START)
    area.add(column(*(reporter(f"Row {i}", f"row {i}") for i in range(1, 61))))
    return described(area, "Rows")


def main() -> None:
    window = Gtk.Window(title="Conformance")
    screens = Gtk.Stack()
    onward = button("Next", lambda: screens.set_visible_child_name("second"))
    controls = column(heading("First"), form(), people(), changing(), dragging(), payment(), row(onward))
    screens.add_named(row(controls, rows()), "first")
    screens.add_named(heading("Second"), "second")
    window.add(screens)

    def back(*_: object) -> bool:
        screens.set_visible_child_name("first")
        return True

    keys = Gtk.AccelGroup()
    keys.connect(Gdk.KEY_Left, Gdk.ModifierType.MOD1_MASK, 0, back)
    window.add_accel_group(keys)
    window.connect("destroy", Gtk.main_quit)
    window.show_all()
    Gtk.main()


if __name__ == "__main__":
    main()
