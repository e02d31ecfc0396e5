"""The controls that TestControls works, in Qt 5. It prints each event on a line."""

from PyQt5 import QtWidgets as qt
from PyQt5.QtCore import Qt


def report(*event: object) -> None:
    print("event", *event, flush=True)


def box(layout: qt.QBoxLayout, *children: qt.QWidget) -> qt.QWidget:
    widget = qt.QWidget()
    widget.setLayout(layout)
    for child in children:
        layout.addWidget(child)
    return widget


def named(name: str, widget: qt.QWidget) -> qt.QWidget:
    widget.setAccessibleName(name)
    return widget


def button(name: str) -> qt.QPushButton:
    return qt.QPushButton(name, clicked=lambda: report(name.lower()))


def ask(window: qt.QWidget) -> None:
    """Run a dialog inside the handler that asked for it, as many programs do."""
    answer = qt.QMessageBox.question(window, "Sure?", "Delete it?", defaultButton=qt.QMessageBox.Yes)
    report("yes" if answer == qt.QMessageBox.Yes else "no")


def field(mode: int) -> qt.QLineEdit:
    widget = qt.QLineEdit(echoMode=mode)
    widget.returnPressed.connect(lambda: report("entered", widget.text()))
    return widget


def values() -> list[qt.QWidget]:
    size = qt.QComboBox()
    size.addItems([f"Size {i}" for i in range(1, 15)])
    size.currentIndexChanged.connect(lambda i: report("size", i + 1))
    return [
        named("Name", field(qt.QLineEdit.Normal)),
        named("Secret", field(qt.QLineEdit.Password)),
        named("Count", qt.QSpinBox(maximum=100, valueChanged=lambda value: report("count", value))),
        named("Volume", qt.QSlider(Qt.Horizontal, maximum=100, valueChanged=lambda value: report("volume", value))),
        named("Size", size),
        qt.QCheckBox("Agree", toggled=lambda: report("agree")),
    ]


def tabs() -> qt.QWidget:
    book = qt.QTabWidget()
    book.addTab(qt.QLabel("Nothing"), "One")
    book.addTab(button("Inner"), "Two")
    return book


def table() -> qt.QWidget:
    view = qt.QTableWidget(40, 1)
    for i in range(40):
        view.setItem(i, 0, qt.QTableWidgetItem(f"Line {i + 1}"))
    view.cellClicked.connect(lambda row, _: report("line", row + 1))
    return view


def fruit() -> qt.QWidget:
    rows = qt.QListWidget(selectionMode=qt.QListWidget.ExtendedSelection)
    rows.addItems(["Apple", "Pear", "Plum"])
    return named("Fruit", rows)


def main() -> None:
    app = qt.QApplication([])
    window = qt.QMainWindow(windowTitle="Controls")
    window.menuBar().addMenu("File").addAction("Question", lambda: ask(window))
    asking = qt.QPushButton("Ask", clicked=lambda: ask(window))
    controls = box(qt.QVBoxLayout(), *values(), button("Add"), asking, tabs(), fruit())
    window.setCentralWidget(box(qt.QHBoxLayout(), controls, table()))
    window.show()
    app.exec()


if __name__ == "__main__":
    main()
