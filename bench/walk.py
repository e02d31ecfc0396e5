"""The desktop benchmark's walk in pyatspi. For each line on stdin it walks every program, and prints a line of JSON.

It reaches the objects that bridges/desktop/atspi does, and reads the same fields of each. With the
argument "loop" it runs in the registry's main loop, where libatspi keeps a cache from events.
"""

import json
import os
import sys
import time

import pyatspi as a
from gi.repository import GLib


def fields(o, role, states, has, parent_table, index, top):
    got = [o.name]
    if "Text" in has and not (role in (a.ROLE_LABEL, a.ROLE_TABLE_CELL) and got[0]):
        text = o.queryText()
        count = text.characterCount
        if count and role != a.ROLE_PASSWORD_TEXT:
            got.append(text.getText(0, count))
    if "Value" in has:
        value = o.queryValue()
        got += [value.currentValue, value.minimumValue, value.maximumValue]
    if parent_table:
        got.append(parent_table.getRowAtIndex(index))
    if role in (a.ROLE_FILLER, a.ROLE_SEPARATOR):
        return got
    got += [o.description, o.get_accessible_id()]
    if "Action" in has and role != a.ROLE_LABEL:
        action = o.queryAction()
        got += [action.getName(i) for i in range(action.nActions)]
    if role not in (a.ROLE_LABEL, a.ROLE_TABLE_CELL, a.ROLE_MENU_ITEM):
        got += [
            r.getTarget(0).name
            for r in o.getRelationSet()
            if r.getRelationType() == a.RELATION_LABELLED_BY and r.getNTargets()
        ]
    if top or states.contains(a.STATE_EDITABLE) or role == a.ROLE_HEADING:
        got.append(o.getAttributes())
    return got


def walk(o, found, scrolled=False, options=False, cells=False, parent_table=None, index=0, top=False):
    role, states, has = o.getRole(), o.getState(), o.get_interfaces()
    box = None
    if states.contains(a.STATE_SHOWING):
        box = (
            "Component" in has
            and role not in (a.ROLE_FILLER, a.ROLE_SEPARATOR)
            and o.queryComponent().getExtents(a.DESKTOP_COORDS)
        )
    elif not options and not cells:
        if not (scrolled and states.contains(a.STATE_VISIBLE) and "Component" in has) or role == a.ROLE_SCROLL_BAR:
            return
        box = o.queryComponent().getExtents(a.DESKTOP_COORDS)
        if min(box.width, box.height) <= 1:
            return
    found.append((role, states, box, fields(o, role, states, has, parent_table, index, top)))
    table = "Table" in has and o.queryTable()
    scrolled = scrolled or role in (a.ROLE_SCROLL_PANE, a.ROLE_VIEWPORT, a.ROLE_DOCUMENT_WEB)
    options = options or role == a.ROLE_COMBO_BOX
    cells = bool(table) or (cells and role == a.ROLE_TABLE_CELL)
    for i in range(o.childCount):
        child = o.getChildAtIndex(i)
        if child is not None:
            walk(child, found, scrolled, options, cells, table, i)


def turn(*_):
    if not sys.stdin.readline():
        os._exit(0)
    began, found = time.perf_counter(), []
    for program in a.Registry.getDesktop(0):
        for window in program:
            walk(window, found, top=True)
    print(json.dumps({"Millis": 1e3 * (time.perf_counter() - began), "Objects": len(found)}), flush=True)
    return True


a.Registry.getDesktop(0)  # connects, as a node has by the time it runs
print("{}", flush=True)
if sys.argv[1:] == ["loop"]:
    GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, turn)
    a.Registry.start(gil=False)
else:
    while True:
        turn()
