"""A GTK 4 window for the tests of Look. It calls the library itself, and so needs no bindings."""

from ctypes import CDLL, c_char_p, c_void_p

library = CDLL("libgtk-4.so.1")


def gtk(name, *args):
    function = getattr(library, "gtk_" + name)
    function.restype = c_void_p
    return c_void_p(function(*args))


gtk("init")
window, column = gtk("window_new"), gtk("box_new", 1, 0)
gtk("window_set_title", window, b"GTK 4 form")
gtk("window_set_child", window, column)
for text, visible in (b"hunter2", 0), (b"*3", 1):
    entry = gtk("entry_new")
    gtk("entry_set_visibility", entry, visible)
    gtk("editable_set_text", entry, text)
    gtk("box_append", column, entry)
colour, tabs = gtk("drop_down_new_from_strings", (c_char_p * 3)(b"Red", b"Green", None)), gtk("notebook_new")
LABEL_PROPERTY = 4
gtk("accessible_update_property", colour, LABEL_PROPERTY, b"Colour", -1)
gtk("notebook_append_page", tabs, gtk("label_new", b"Page"), gtk("label_new", b"One"))
for part in colour, tabs:
    gtk("box_append", column, part)
gtk("window_present", window)
while True:
    library.g_main_context_iteration(None, 1)
