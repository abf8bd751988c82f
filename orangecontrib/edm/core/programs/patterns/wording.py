"""A pattern as code with holes, such as ``print((? - 32) * ?)``, and in words.

In code, ``?`` is any expression, ``…`` any statements or items, ``var`` any variable, and ``x`` one
variable in both places.
"""

import re
from collections import defaultdict

from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.language import Notation
from orangecontrib.edm.core.programs.languages.outline import BLOCKS, split_head
from orangecontrib.edm.core.programs.patterns.forest import (
    SAME_VARIABLE,
    SEQUENCE,
    Branch,
    Chain,
    Pattern,
)

_BLOCK_WORDS = {"body": "", "cases": "", "handlers": "", "orelse": "else", "finalbody": "finally"}
# A loose expression needs brackets where it is an operand of a tight one.
_LOOSE = {"BinOp", "BoolOp", "Compare", "IfExp", "Lambda", "UnaryOp", "Assign", "AugAssign"}
_TIGHT = {"BinOp", "UnaryOp", "Attribute", "Pointee", "Cast", "Step"}
_INDENT = "    "
# A literal or a name with nothing around it. A few single words are whole statements or mistakes.
_BARE = re.compile(r"""(?!break|continue|pass|unde\w+_name)[-\w.]+|["'].*["']|\[]|\(\)|{}""")
_PLAIN_LENGTH, _SCREEN_WIDTH = 30, 80  # characters
_ANY_PATTERN, _TWO_PLACES, _ODD_PLACE, _BARE_VALUE = 0.5, 0.4, 0.6, 1.5

#: The code of a node's children, by their fields.
Parts = dict[str, list[str]]


def as_code(pattern: Pattern) -> str:
    """In the pattern's language, on as many lines as a program would have."""
    writer = _CodeWriter(
        LANGUAGES[pattern.language].notation,
        variable="x" if pattern.kind == SAME_VARIABLE else "var",
        gap="\n" if pattern.kind == SEQUENCE else "\n…\n",
    )
    codes = [
        f"?[{writer.write(tree)}]" if tree.head == "Slice" else writer.write(tree)
        for tree in pattern.trees()
    ]
    return "  ⋯  ".join(map(on_one_line, codes) if len(codes) > 1 else codes)


def on_one_line(code: str) -> str:
    *lines, last = [line.lstrip(" ") for line in code.split("\n")]
    ended = (
        line if line == "}" or line.endswith((":", "{", ";", "… }")) else f"{line};"
        for line in lines
    )
    return " ".join([*ended, last])


def obscurity(line: str) -> float:
    """How hard it is to tell what a program does from a pattern, shown as this line of code.

    A plain feature has 0, ``int(input(?))`` has 0.5 and the bare literal ``0`` has 1.5. The figures
    were set by reading rules, and only choose between rules that are nearly as accurate.
    """
    if _BARE.fullmatch(line):
        return _BARE_VALUE
    excess = max(len(line) - _PLAIN_LENGTH, 0) / _SCREEN_WIDTH
    in_two_places, in_odd_place = "⋯" in line, "? ‹" in line
    return _ANY_PATTERN + _TWO_PLACES * in_two_places + _ODD_PLACE * in_odd_place + min(excess, 0.5)


class _CodeWriter:
    def __init__(self, notation: Notation, variable: str, gap: str) -> None:
        self.notation, self.variable, self.gap = notation, variable, gap

    def write(self, branch: Branch) -> str:
        notation = self.notation
        kind, qualifier = split_head(branch.head.removeprefix("Async"))
        if kind in ("VAR", "Literal", "Name"):
            return qualifier or self.variable
        parts: Parts = defaultdict(list)
        for field, child in branch.children:
            text = self.write(child)
            parts[field].append(f"({text})" if _needs_brackets(branch, field, child) else text)
        if kind == "Call":
            return self._call(qualifier, parts)
        if kind in ("Compare", "BoolOp", "Slice"):
            return self._joined(kind, qualifier, parts)
        if kind == "Module" or (kind in notation.wrappers and list(parts) == ["body"]):
            return self._block(parts["body"])
        if kind not in notation.templates:
            return f"{kind}({_arguments(parts)})"
        header = self._filled(kind, qualifier, parts)
        if branch.head == "Expr" and not any(
            child.head.startswith(notation.effects) for _, child in branch.children
        ):
            return f"{header} ‹on its own line›"
        return self._with_blocks(header, parts) if header.endswith(notation.opens) else header

    def _call(self, qualifier: str, parts: Parts) -> str:
        callee = f"?{qualifier}" if qualifier[:1] in ("", ".") else qualifier
        callee, arguments = parts.pop("func", [callee])[0], _arguments(parts)
        takes_more = qualifier.endswith(self.notation.formatters) and "%" in arguments
        return f"{callee}({arguments}{', …' if takes_more and len(parts) == 1 else ''})"

    def _joined(self, kind: str, qualifier: str, parts: Parts) -> str:
        """Nodes whose number of operands varies."""
        if kind == "Slice":
            fields = ("lower", "upper", "step") if "step" in parts else ("lower", "upper")
            return ":".join(parts.get(field, "?")[0] for field in fields)
        signs = [self.notation.sign(operator) for operator in qualifier.split(",")]
        known = parts["values"] or (parts["left"] or ["?"]) + parts["comparators"]
        first, *rest = known + ["?"] * (len(signs) + 1 - len(known))
        return first + "".join(f" {each} {text}" for each, text in zip(signs, rest, strict=False))

    def _filled(self, kind: str, qualifier: str, parts: Parts) -> str:
        """The template, with any field that it has no place for noted at the end."""
        template, opens = self.notation.templates[kind], self.notation.opens
        if callable(template):
            template = template(qualifier, parts)
        slots = re.findall(r"\{(\w+)\}", template)
        placed = {*slots, "name", *_BLOCK_WORDS}
        unplaced = {field: texts for field, texts in parts.items() if field not in placed}
        filling = defaultdict(lambda: "?", generators="for …")
        filling |= {field: ", ".join(texts) for field, texts in parts.items()}
        filling |= {"q": qualifier or filling["name"], "sign": self.notation.sign(qualifier)}
        if "args" in slots:
            filling["args"], unplaced = _arguments(unplaced) if unplaced else "…", {}
        text = template.format_map(filling)
        for field in unplaced:
            extra = f" if {filling[field]}" if field == "ifs" else f" ‹{field}: {filling[field]}›"
            ending = opens if text.endswith(opens) else ""
            text = text.removesuffix(opens) + extra + ending
        return text

    def _with_blocks(self, header: str, parts: Parts) -> str:
        notation = self.notation
        has_body = "body" in parts or "cases" in parts
        lines = [] if has_body else [f"{header} … {notation.closes}".strip()]
        for field, word in _BLOCK_WORDS.items():
            statements = parts.get(field)
            if not statements:
                continue
            block = self._block(statements)
            if field == "orelse" and _is_if([header]) and _is_if(statements):
                lines.append(notation.else_if + block.removeprefix("if"))
            elif field == "handlers":
                lines.append(block)
            else:
                lines.append(word + notation.opens if word else header)
                lines.append(_INDENT + block.replace("\n", f"\n{_INDENT}"))
                lines += filter(None, [notation.closes])
        return "\n".join(lines)

    def _block(self, statements: list[str]) -> str:
        ends = self.notation.ends
        return self.gap.join(
            text if text.endswith((ends, "\n}", "… }")) or text[0] == "#" else text + ends
            for text in statements
        )


def _needs_brackets(parent: Branch, field: str, child: Branch) -> bool:
    (kind, qualifier), inner = split_head(parent.head), split_head(child.head)[0]
    if kind == "Compare":
        return inner in ("Assign", "BoolOp", "Compare", "IfExp")
    if kind == "BoolOp":
        return inner in ("Assign", "IfExp") or (qualifier, child.head) == ("And", "BoolOp[Or]")
    return inner in _LOOSE and (kind in _TIGHT or (kind, field) == ("Subscript", "value"))


def _is_if(statements: list[str]) -> bool:
    return len(statements) == 1 and statements[0].startswith("if ")


def _arguments(parts: Parts) -> str:
    placed = {int(name[4:]): texts[0] for name, texts in parts.items() if name.startswith("args")}
    others = [text for name, texts in parts.items() if name[:4] != "args" for text in texts]
    if others and not placed:
        return ", ".join(["…", *others])
    return ", ".join([placed.get(i, "?") for i in range(max(placed, default=0) + 1)] + others)


_THINGS = {
    "VAR": "a variable", "UNBOUND": "an undefined name", "Literal": "the value {q}",
    "Name": "the name {q}", "For": "a for loop", "While": "a while loop", "If": "an if",
    "Assign": "an assignment", "AugAssign": "an update with {sign}=", "Return": "a return",
    "Expr": "a call or value on its own line", "FunctionDef": "a function {q}",
    "Import": "an import", "ImportFrom": "an import", "ExceptHandler": "an except",
    "Delete": "a del", "Assert": "an assert", "ClassDef": "a class", "Call": "a call",
}  # fmt: skip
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
    """A phrase that can follow "has" or "lacks"."""
    words = _PhraseWriter(LANGUAGES[pattern.language].notation)
    first, second = pattern.first, pattern.second
    if pattern.kind == SEQUENCE:
        one, other = words.thing(first[-1]), words.thing(second[-1])
        if first[1] != second[1]:
            return f"{one} ending one branch and {other} starting the next"
        return _tidy(other, "right after", one, words.place(first))
    if pattern.kind == SAME_VARIABLE:
        one, other = (_tidy(words.role(chain), words.place(chain)) for chain in (first, second))
        return f"one variable {one}, " + ("twice" if one == other else f"and later {other}")
    return _tidy(words.phrase(pattern), words.place(first))


class _PhraseWriter:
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
            is_step = qualifier in ("++", "--")
            return f"a step with {qualifier}" if is_step else f"a call of {qualifier}"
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
