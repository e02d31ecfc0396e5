"""A Qt 5 window for the tests of Look. It runs each line that comes from the socket in its argument."""

import socket
import sys

from PyQt5 import QtWidgets as W
from PyQt5.QtCore import QAbstractTableModel, QSocketNotifier, Qt


class Million(QAbstractTableModel):
    def rowCount(self, _=None):
        return 1_000_000

    def columnCount(self, _=None):
        return 2

    def data(self, index, role):
        return f"r{index.row()}c{index.column()}" if role == Qt.DisplayRole else None


app = W.QApplication(sys.argv[:1])
window = W.QDialog(windowTitle="Qt form")
form = W.QFormLayout(window)
name, secret, colour = W.QLineEdit("Ann"), W.QLineEdit("hunter2", echoMode=W.QLineEdit.Password), W.QComboBox()
colour.addItems(["Red", "Green"])
for text, field in ("Name", name), ("Password", secret), ("Colour", colour):
    form.addRow(text, field)
swatch = W.QLabel("Swatch", styleSheet="background: #ff00ff")
rows, table = Million(), W.QTableView(maximumHeight=90)
table.setModel(rows)
save = W.QPushButton("Save", default=True)
for part in swatch, table, save:
    form.addRow(part)
window.show()


def obey():
    exec(orders.readline(), globals())
    line.send(b"\n")


line = socket.socket(socket.AF_UNIX)
line.connect(sys.argv[1])
orders = line.makefile()
notifier = QSocketNotifier(line.fileno(), QSocketNotifier.Read, activated=obey)
app.exec_()
