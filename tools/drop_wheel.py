"""Install a wheel as a user would, by dropping it on Orange's Add-ons window and pressing OK.

python tools/drop_wheel.py WHEEL
"""

import sys
from pathlib import Path

from AnyQt.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from AnyQt.QtGui import QDropEvent
from AnyQt.QtWidgets import QApplication, QDialogButtonBox, QMessageBox
from orangecanvas.application.addons import AddonManagerDialog


def main():
    application = QApplication(["drop_wheel"])
    window = AddonManagerDialog()
    window.show()
    dragged = QMimeData()
    dragged.setUrls([QUrl.fromLocalFile(str(Path(sys.argv[1]).resolve()))])
    window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, dragged, Qt.LeftButton, Qt.NoModifier))

    def end_at_a_message():
        message = application.activeModalWidget()
        if isinstance(message, QMessageBox):
            print(message.text(), message.informativeText(), message.detailedText())
            # Orange says that it must restart when all went well, and anything else when not.
            application.exit(0 if "restart" in message.text() else 1)

    watcher = QTimer(interval=200, timeout=end_at_a_message)
    watcher.start()
    QTimer.singleShot(0, window.findChild(QDialogButtonBox).button(QDialogButtonBox.Ok).click)
    return application.exec()


if __name__ == "__main__":
    sys.exit(main())
