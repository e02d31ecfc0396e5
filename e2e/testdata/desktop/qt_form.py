"""A Qt program with a form. It appends what it is told to qt.log."""

import sys

from PyQt5 import QtWidgets as qt


def record(line):
    with open("qt.log", "a", encoding="utf-8") as log:
        print(line, file=log)


def register():
    record(f"{name.text()}|{size.currentText()}|{str(news.isChecked()).lower()}")
    status.setText(f"Registered {name.text()}")


def report():
    record(f"{guests.value()} guests in {rooms.currentItem().text()}")


app = qt.QApplication(sys.argv)
name, size, news, status = qt.QLineEdit(), qt.QComboBox(), qt.QCheckBox("Newsletter"), qt.QLabel()
size.addItems(["Small", "Medium", "Large"])
button = qt.QPushButton("Register", clicked=register)
form = qt.QFormLayout(qt.QWidget(tabs := qt.QTabWidget()))
form.addRow("Name", name)
form.addRow("Size", size)
size.setAccessibleName("Size")
for widget in news, button, status:
    form.addRow(widget)
tabs.addTab(form.parentWidget(), "Person")

guests, rooms = qt.QSpinBox(), qt.QListWidget()
rooms.addItems(f"Room {n}" for n in range(1, 41))
party = qt.QFormLayout(qt.QWidget(tabs))
party.addRow("Guests", guests)
party.addRow("Rooms", rooms)
tabs.addTab(party.parentWidget(), "Party")

window = qt.QMainWindow(windowTitle="Registration")
window.setCentralWidget(tabs)
window.menuBar().addMenu("Booking").addAction("Report", report)
window.show()
sys.exit(app.exec())
