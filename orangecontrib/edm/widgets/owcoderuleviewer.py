from functools import partial
from html import escape

import numpy as np
from AnyQt.QtCore import Qt
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.kit import FeedbackKit
from orangecontrib.edm.api.programs.learner import ABCN2eLearner
from orangecontrib.edm.api.programs.reading import read_program_sample
from orangecontrib.edm.api.programs.review import (
    NO_CORRECT_PROGRAM,
    RuleReview,
    digest,
    program_title,
)
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import saved
from orangecontrib.edm.widgets.parts.programs.code_view import NoteFields, SideBySide, split
from orangecontrib.edm.widgets.parts.programs.rule_views import (
    HEADINGS,
    LEGEND,
    Explanation,
    RuleList,
    rules_under,
)
from orangecontrib.edm.widgets.parts.style import ContentOrHint, column_of, plain_label, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Connect the Model from the ABCN2e Rule Learner. To diagnose other programs than those it "
    "learned from, also connect them as Data."
)
FIELDS = {
    "name": ("Name:", "What to call this rule, in the list and in the Feedback table."),
    "hint": ("Hint:", "What to tell a student to whom this rule applies."),
}
COLUMNS = {"Mistakes": "How many rules for mistakes or missing pieces apply."}


class OWCodeRuleViewer(BackgroundWidget):
    name = "Code Rule Viewer"
    description = "See common mistakes and approaches in students' own code, and write hints."
    icon = "icons/code-rule-viewer.svg"
    priority = 140
    keywords = (
        "rules, mistakes, approaches, feedback, hints, diagnosis, programs, code, Python, C, Java"
    )
    want_main_area = False
    window_size = (1300, 640)

    class Inputs:
        model = Input("Model", ABCN2eModel)
        data = Input("Data", Table)

    class Outputs:
        feedback = Output("Feedback", Table, default=True)
        covered = Output("Covered Programs", Table)
        kit = Output("Kit", FeedbackKit, auto_summary=False)

    class Information(BackgroundWidget.Information):
        no_programs = Msg("A saved model holds no programs. Connect some as Data.")

    notes = saved({})
    #: A digest, since a rule's key may quote a literal or a function's name from students' code.
    selected_rule = saved("")
    settings_version = 2

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 2 and settings.get("selected_rule"):
            settings["selected_rule"] = digest(settings["selected_rule"])

    def __init__(self) -> None:
        super().__init__()
        self.model: ABCN2eModel | None = None
        self.data: Table | None = None
        self.review: RuleReview | None = None
        self.covered, self._key = np.arange(0), ""

        self.rules = RuleList()
        self.rules.itemSelectionChanged.connect(self._rule_selected)
        self.covered_view, self.program_view = TableView(COLUMNS), TableView(COLUMNS)
        for view in self.covered_view, self.program_view:
            view.setSelectionMode(TableView.SingleSelection)
            view.setToolTip("Select a program to see its code and what is wrong with it.")
            view.rows_selected.connect(self._show_selection)
        by_rule = split(Qt.Vertical, {self.rules: 440, self.covered_view: 150})
        self.tabs = tabs_of({"Rules": by_rule, "Programs": self.program_view})
        self.tabs.setTabToolTip(0, "Select a rule, then one of the programs that it covers.")
        self.tabs.setTabToolTip(1, "Select a program to see its diagnosis.")
        self.tabs.currentChanged.connect(self._show_selection)

        self.explanation, self.diagnosis, self.code = Explanation(), Explanation(), SideBySide()
        self.fields = NoteFields(FIELDS, self._store_note, self._notes_changed)
        self.rule_box = column_of(self.explanation, self.fields)
        diagnosis_box = column_of(plain_label("Diagnosis of this program"), self.diagnosis)
        details = split(Qt.Vertical, {self.rule_box: 210, self.code: 260, diagnosis_box: 130})
        self.content = ContentOrHint(split(Qt.Horizontal, {self.tabs: 460, details: 820}), HINT)
        self.controlArea.layout().addWidget(self.finding)
        self.controlArea.layout().addWidget(self.content, 1)
        self.buttonsArea.layout().insertWidget(0, plain_label(LEGEND), 1)

    @Inputs.model
    def set_model(self, model: ABCN2eModel | None) -> None:
        self.model = model

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def restart(self) -> None:
        if self.model is None:
            self.clear()
        else:
            self.run(partial(RuleReview, self.model, self.data))

    def show_result(self, review: RuleReview | None) -> None:
        self.review = None  # emptying the lists must not show the old selection in new data
        self.rules.show_rules(review, self.notes)
        self.covered_view.set_table(None)
        self.program_view.set_table(review.program_table() if review else None)
        self.review = review
        cards = review.cards if review else []
        self.content.hint.setText("\n".join(review.model.notes) if review else HINT)
        self.content.show_content(review is not None and bool(cards or review.programs))
        self.finding.setText(review.summary() if review else "")
        self.show_notes(review.notes if review else [])
        self.tabs.setTabEnabled(0, bool(cards))
        is_saved = review is not None and self.data is None and review.model.instances is None
        self.Information.no_programs(shown=is_saved)
        keys = [digest(card.key) for card in cards]
        self.rules.select(keys.index(self.selected_rule) if self.selected_rule in keys else None)
        self.program_view.select_rows(np.flatnonzero(review.wrong)[:1] if review else [])
        if not cards:
            self._rule_selected()
        self._send_feedback()

    def report_result(self) -> None:
        review = self.review
        assert review is not None
        self.report_sentences(LEGEND)
        notes = review.notes_by_rule(self.notes)
        for group in HEADINGS:
            entries = []
            for rule in rules_under(group, review):
                card, note = review.cards[rule], notes.get(rule, {})
                doubt = "" if card.rule.confirmed else " Not confirmed."
                lines = [card.sentence, card.evidence + doubt, note.get("hint", "")]
                entries.append(
                    f"<p><b>{escape(note.get('name', ''))}</b> <code>{escape(card.summary)}</code>"
                    f"<br>{'<br>'.join(map(escape, filter(None, lines)))}</p>"
                )
            self.report_raw(group, "".join(entries) or "None.")

    def _rule_selected(self) -> None:
        review, rule, covered = self.review, self.rules.rule(), None
        self.covered = np.arange(0)
        note = None
        if review is not None and rule is not None:
            self._key = review.cards[rule].key
            self.selected_rule = digest(self._key)
            self.covered = review.covered(rule)
            note = review.notes_by_rule(self.notes).get(rule, {})
            rows = partial(review.data.__getitem__, self.covered)
            covered = LazyValue[Table](rows, length=len(self.covered))
        self.fields.show_note(note)
        self.covered_view.set_table(review.program_table(self.covered) if review else None)
        self.covered_view.selectRow(0)
        if not len(self.covered):
            self._show_selection()
        self.Outputs.covered.send(covered if len(self.covered) else None)

    def _show_selection(self) -> None:
        """On the Rules tab the code shows the rule's patterns; on the other, the diagnosis's."""
        by_rule = self.tabs.currentIndex() == 0
        self.rule_box.setVisible(by_rule)
        self.explanation.clear()
        self.diagnosis.clear()
        self.code.show_nothing()
        review = self.review
        if review is None:
            return
        rule = self.rules.rule() if by_rule else None
        pieces = [] if rule is None else self.explanation.show_rule(review, rule, self.notes)
        if by_rule:
            rows = self.covered[self.covered_view.selected_rows()].tolist()
        else:
            rows = self.program_view.selected_rows()
        if rows:
            diagnosed = self.diagnosis.show_diagnosis(review, rows[0], self.notes, pieces)
            variables = [piece.variable for piece in (pieces if by_rule else diagnosed)]
            program = review.programs[rows[0]]
            marks = pattern_ranges(variables, program.code)
            self.code.program.show_code(program_title(program), program.code, marks)
            name, code = review.similar_correct(rows[0], rule) or ("", "")
            title = f"Most similar correct: {name}" if code else NO_CORRECT_PROGRAM
            self.code.similar.show_code(title, code, pattern_ranges(variables, code))
        elif rule is not None and not len(self.covered):
            self.code.show_nothing("The rule covers none of these programs.")

    def _store_note(self, _field: str, _text: str) -> None:
        # A new dictionary each time: the one sent with the last Feedback must not change.
        # An empty note stays, or else one that the rule has inherited could not be removed.
        texts = {field: edit.text().strip() for field, edit in self.fields.edits.items()}
        note = {field: text for field, text in texts.items() if text}
        self.notes = self.notes | {self._key: note}

    def _notes_changed(self) -> None:
        if self.review is not None:
            self.rules.show_names(self.review, self.notes)
            self._show_selection()
            self._send_feedback()

    def _send_feedback(self) -> None:
        review, feedback, kit = self.review, None, None
        if review is not None:
            kit = LazyValue[FeedbackKit](partial(review.kit, self.notes))
        if review is not None and review.programs:
            diagnose_all = partial(review.feedback_table, self.notes)
            feedback = LazyValue[Table](diagnose_all, length=len(review.programs))
        self.Outputs.feedback.send(feedback)
        self.Outputs.kit.send(kit)


if __name__ == "__main__":
    WidgetPreview(OWCodeRuleViewer).run(set_model=ABCN2eLearner()(read_program_sample()))
