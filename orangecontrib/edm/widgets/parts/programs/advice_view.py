"""What a student is told, above the program and the nearest correct one."""

from html import escape

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter, QTextEdit

from orangecontrib.edm.core.programs.feedback import pages
from orangecontrib.edm.core.programs.feedback.advice import TO_LOOK_AT, Advice
from orangecontrib.edm.core.programs.feedback.examination import Finding
from orangecontrib.edm.widgets.parts.programs.side_by_side import SideBySide


class AdviceView(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Vertical, childrenCollapsible=False)
        self.message = QTextEdit(readOnly=True, acceptDrops=False, undoRedoEnabled=False)
        self.message.setToolTip("What this student is told, and the evidence for it.")
        self.message.document().setDefaultStyleSheet("code { background: rgba(128,128,128,45) }")
        self.code = SideBySide()
        self.addWidget(self.message)
        self.addWidget(self.code)
        self.setSizes([170, 420])

    def show_nothing(self) -> None:
        self.message.clear()
        self.code.show_nothing()

    def show_program(
        self, advice: Advice, row: int, finding: Finding | None, *, show_fix: bool
    ) -> None:
        """Without a `finding`, all that the program is told is marked."""
        program, examination = advice.programs[row], advice.examinations[row]
        findings = [finding] if finding else [told.finding for told in advice.told(row)]
        lines = [line for each in findings for line in (each.line, *each.also)]
        text = f"<p>{escape(program.author)} is told:</p>{pages.paragraphs(advice, row, show_fix)}"
        if examination and not findings and advice.status(row) == TO_LOOK_AT:
            lines = examination.lines[:3]
            numbers = ", ".join(map(str, lines)) or "none"
            text += f"<p><i>For you alone, the most suspect lines first: {numbers}.</i></p>"
        self.message.setHtml(text)
        verdict = (program.verdict or "no verdict").capitalize()
        self.code.program.show_lines(f"{verdict}: {program.name}", program.code, lines)
        if correct := advice.nearest_correct(row, next(iter(findings), None)):
            self.code.similar.show_lines(f"Nearest correct: {correct.name}", *correct[1:])
        else:
            self.code.similar.show_code("There is no correct program to compare it with.")
