"""A pattern in words, as a phrase that can follow "has" or "lacks"."""

from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.language import Notation
from orangecontrib.edm.core.programs.languages.outline import BLOCKS, split_head
from orangecontrib.edm.core.programs.patterns.holes import as_code, on_one_line
from orangecontrib.edm.core.programs.patterns.pattern import SAME_VARIABLE, SEQUENCE, Chain, Pattern

_THINGS = {
    **{"VAR": "a variable", "UNBOUND": "an undefined name", "Literal": "the value {q}"},
    **{"Name": "the name {q}", "For": "a for loop", "While": "a while loop", "If": "an if"},
    **{"Assign": "an assignment", "AugAssign": "an update with {sign}=", "Return": "a return"},
    **{"Expr": "a call or value on its own line", "FunctionDef": "a function {q}"},
    **{"Import": "an import", "ImportFrom": "an import", "ExceptHandler": "an except"},
    **{"Delete": "a del", "Assert": "an assert", "ClassDef": "a class", "Call": "a call"},
}
# What a node does, by its parent's type and the field; "" stands for any other field.
_ROLES = {
    "Assign": {"targets": "assigned to", "value": "copied to a variable"},
    "AugAssign": {"target": "updated with {sign}=", "value": "on the right of {sign}="},
    "Return": {"": "returned"},
    "Expr": {"": "on its own line"},
    "For": {"target": "used as a loop variable", "iter": "looped over", "": "in a for's header"},
    "comprehension": {"target": "used as a loop variable", "iter": "looped over", "": "tested"},
    "If": {"test": "tested by an if"},
    "While": {"test": "tested by a while"},
    "Compare": {"left": "on the left of {sign}", "": "on the right of {sign}"},
    "BinOp": {"left": "on the left of {sign}", "": "on the right of {sign}"},
    "BoolOp": {"": "joined by “{sign}”"},
    "UnaryOp": {"": "after “{sign}”"},
    "Call": {"func": "called", "": "passed to {q}"},
    "keyword": {"": "given as {q}="},
    "Attribute": {"": "used with .{q}"},
    "Subscript": {"value": "indexed", "slice": "used as an index"},
    "Slice": {"lower": "starting a slice", "upper": "ending a slice", "": "as a slice's step"},
    "FunctionDef": {
        "name": "naming an inner function",
        "returns": "as a function's result type",
        "": "taken as {parameter}",
    },
    "Lambda": {"body": "returned by a lambda", "": "taken as a lambda's parameter"},
    "List": {"": "put in a list"},
    "Tuple": {"": "put in a tuple"},
    "ListComp": {"": "collected in a list"},
    "FormattedValue": {"": "put in an f-string"},
    "Declare": {"targets": "declared as {q}", "value": "given to a new {q}", "": "sizing an array"},
    "Parameter": {"": "taken as a parameter of type {q}"},
    "ForEach": {"target": "used as a loop variable", "iter": "looped over"},
    "DoWhile": {"test": "tested by a do-while"},
    "Step": {"": "stepped with {q}"},
    "Prefix": {"": "stepped with {q}"},
    "Cast": {"": "cast to {q}"},
    "Pointee": {"": "used with ->{q}"},
    "New": {"": "passed to new {q}"},
    "NewArray": {"": "sizing a new {q}"},
    "Import": {"": "imported"},
    "Match": {"": "deciding which case runs"},
    "match_case": {"pattern": "as a case's label"},
    "IfExp": {"test": "tested in a conditional expression", "": "chosen by a condition"},
    "Raise": {"": "raised as an error"},
    "SizeOf": {"": "measured with sizeof"},
}
_ORDINALS = {"args0": "the first", "args1": "the second", "args2": "the third"}


def in_words(pattern: Pattern) -> str:
    words, first, second = (
        _Words(LANGUAGES[pattern.language].notation),
        pattern.first,
        pattern.second,
    )
    if pattern.kind == SEQUENCE:
        one, other = words.thing(first[-1]), words.thing(second[-1])
        if first[1] != second[1]:
            return f"{one} ending one branch and {other} starting the next"
        return _tidy(other, "right after", one, words.place(first))
    if pattern.kind == SAME_VARIABLE:
        one, other = (_tidy(words.role(chain), words.place(chain)) for chain in (first, second))
        return f"one variable {one}, " + ("twice" if one == other else f"and later {other}")
    return _tidy(words.phrase(pattern), words.place(first))


class _Words:
    def __init__(self, notation: Notation) -> None:
        self.notation = notation

    def phrase(self, pattern: Pattern) -> str:
        """A path or value pair within its statement: in words if it is short, otherwise as code."""
        first, second = pattern.first, pattern.second
        blocks = [i for i in range(1, len(first), 2) if _opens_block(first[i - 1], first[i])]
        start = blocks[-1] + 1 if blocks else 0
        inner = first[start:]
        if inner[1:2] == ("func",) and inner[2].startswith("Name") and not second:
            return f"a call of {split_head(inner[2])[1]}"
        if not second and len(inner) <= 3 and "func" not in inner:
            bare = inner[-1] == "VAR" and inner[0].startswith("Compare")
            return _tidy("a bare variable" if bare else self.thing(inner[-1]), self.role(inner))
        part = pattern._replace(
            first=inner, second=second[start:], shared=max(pattern.shared - start // 2, 0)
        )
        return f"“{on_one_line(as_code(part))}”"

    def thing(self, head: str) -> str:
        kind, qualifier = split_head(head)
        if kind == "Expr" and qualifier:
            return (
                f"a step with {qualifier}"
                if qualifier in ("++", "--")
                else f"a call of {qualifier}"
            )
        words = self.notation.things.get(kind) or _THINGS.get(kind, f"a {kind.lower()}")
        return words.format(q=qualifier, sign=self.notation.sign(qualifier)).strip()

    def role(self, chain: Chain) -> str:
        """What the chain's last node does."""
        if len(chain) == 1:
            return ""
        (kind, qualifier), field = split_head(chain[-3]), chain[-2]
        if _opens_block(kind, field):
            return ""
        roles = _ROLES.get(kind, {})
        return roles.get(field, roles.get("", "used in an expression")).format(
            q=qualifier or "a function",
            sign=" ".join(self.notation.sign(each).strip() for each in qualifier.split(",")),
            parameter=f"{_ORDINALS.get(field, 'a')} parameter",
        )

    def place(self, chain: Chain) -> str:
        """The two innermost blocks around the chain's last node."""
        around: list[str] = []
        blocks = [
            (head, field)
            for head, field in zip(chain[::2], chain[1::2], strict=False)
            if head not in self.notation.wrappers
        ]
        for head, field in blocks:
            if head == "If" and around[-1:] == ["an else"]:
                around[-1] = f"an {self.notation.else_if}" if field != "orelse" else "an else"
            elif _opens_block(head, field):
                function = split_head(head)[1] if "FunctionDef" in head else ""
                around.append("an else" if field == "orelse" else function or self.thing(head))
        outermost = blocks[0][0] if blocks else chain[-1]
        in_function = outermost.startswith("FunctionDef[")
        if not around:
            return "at the top level" if chain[0] == "Module" and not in_function else ""
        directly = "directly " if in_function and len(around) == 1 else ""
        return directly + " ".join(f"in {block}" for block in around[:-3:-1])


def _opens_block(head: str, field: str) -> bool:
    return field in BLOCKS and head not in ("Lambda", "IfExp")


def _tidy(*words: str) -> str:
    return " ".join(filter(None, words))
