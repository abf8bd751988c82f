"""Small logs typed into tests, with ``|`` between cells."""

from textwrap import dedent

import openpyxl

STEPS = """
    Row|Anon Student Id|Problem Name|Problem View|Step Name|First Attempt|KC (M)|Opportunity (M)
    1|ann|p|1|a|incorrect|add|1
    2|ann|p|1|b|hint|add~~carry|2~~1
    3|ann|p|1|c|correct||
    4|ann|q|1|a|study|add|3
    5|ann|q|1|b|correct|add|4
    6|007|p|1|a|correct|add|1
"""


def typed(folder, text, name="log.txt"):
    path = folder / name
    path.write_text(dedent(text).strip("\n").replace("|", "\t") + "\n", encoding="utf-8")
    return path


def workbook(folder, tabs):
    """A workbook with a sheet for each of these typed tables, by title."""
    book, path = openpyxl.Workbook(), folder / "marks.xlsx"
    book.remove(book.active)
    for title, text in tabs.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split("|"))
    book.save(path)
    return path


def column(table, name):
    return table.get_column(name).tolist()


def answers(steps):
    """As student:item=score, student by student in the order of practice."""
    names = ("Anon Student Id", "Practice Order", "Item", "Score")
    rows = [*zip(*(column(steps, name) for name in names), strict=True)]
    students = column(steps, names[0])
    rows.sort(key=lambda row: (students.index(row[0]), row[1]))
    return ", ".join(f"{student}:{item}={score:g}" for student, _, item, score in rows)
