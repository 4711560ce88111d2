"""A condition's text as a tree of operations.

sqlglot gets only the tokens listed here, and every other word is a column. So a column may be
called `order` or `select`, and nothing can spell a subquery.
"""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from sqlglot import ParseError, Parser, Token, TokenType, exp

from basketry.core.cells.dates import DAY
from basketry.core.conditions.errors import ConditionError, shortened
from basketry.core.vocabulary import clean_text

MAX_OPERATIONS = 5000
MAX_BRACKETS = 20  # sqlglot takes some 30 of Python's 1,000 frames for each
MAX_DEPTH = 100
_LONGEST_NAME = 1000

_TOKEN = re.compile(
    r"(?:(?:date|timestamp|time)\s*)?(?P<text>'(?:[^']|'')*+')"
    r"""|(?P<quoted>"(?:[^"]|"")*+"|`[^`]*`|\[[^]\[]*\])"""
    r"|(?P<list>in\s*\[)"
    r"|(?P<date>\d{4}(?:-\d\d?-|/\d\d?/)\d\d?\b|\d\d?(?:-\d\d?-|/\d\d?/)\d{4}\b)"
    r"|(?P<number>(?a:\d++\.?\d*+|\.\d++)(?:e[-+]?[0-9]+)?(?!\w))"
    r"|(?:::\s*|as\s+(?=\w+\s*\)))(?P<type>\w+)"
    r"|(?P<comment>--\s.*)"
    r"|(?P<word>\w+)(?=\s*(?P<call>\()?)|(?P<sign>[<>=!]=|<>|&&|\|\||\S)",
    re.IGNORECASE,
)
_SPELLINGS = {
    **{word: word.lower() for word in ("IN", "BETWEEN", "LIKE", "ILIKE", "IS", "NULL")},
    "TRUE": "true", "FALSE": "false", "AND": "and & &&", "OR": "or | ||", "NOT": "not ~ !",
    "EQ": "= ==", "NEQ": "!= <>", "LT": "<", "LTE": "<=", "GT": ">", "GTE": ">=",
    "PLUS": "+", "DASH": "-", "STAR": "*", "SLASH": "/", "MOD": "%", "COMMA": ",",
    "L_PAREN": "( [", "R_PAREN": ") ]",
}  # fmt: skip
_KEYWORDS = {each: TokenType[name] for name, all_ in _SPELLINGS.items() for each in all_.split()}
_TYPES = {
    **dict.fromkeys(("float", "double", "real", "decimal", "numeric"), TokenType.DOUBLE),
    **dict.fromkeys(("int", "integer", "bigint"), TokenType.INT),
    **dict.fromkeys(("text", "varchar"), TokenType.TEXT),
}
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE)
_BINARY = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Like, exp.ILike, exp.Is)


class Node(NamedTuple):
    """An operation on `operands`. `detail` is a column's name, constants or comparison signs."""

    operation: str
    operands: tuple["Node", ...] = ()
    detail: Any = None


def parse(text: str, functions: Collection[str], on_column: Callable[[str], object]) -> Node:
    """The tree of `text`. `on_column` is told each name in turn, and may refuse it."""
    if re.search("[\ud800-\udfff]", text):
        raise ConditionError("it is not valid Unicode")
    text = text if "'" in text else re.sub("[\u2018\u2019]", "'", text)
    tokens, depth = list(_tokens(text, functions, on_column)), 0
    for token in tokens:
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth > MAX_BRACKETS:
            raise ConditionError(f"it has brackets more than {MAX_BRACKETS} deep")
    try:
        return _Converter().node(Parser().parse_into(exp.Condition, tokens, text)[0], 0)
    except RecursionError:
        raise ConditionError("it is nested too deeply") from None
    except ParseError as error:
        near = shortened(str(error.errors[0]["highlight"]))
        raise ConditionError(f"something is missing or out of place near {near}") from None


def _tokens(
    text: str, functions: Collection[str], on_column: Callable[[str], object]
) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        word, span = found[0].lower(), (found.start(), found.end() - 1)
        if found["comment"]:
            continue
        if found["list"]:
            yield Token(TokenType.IN, "in", 1, 1, *span)
            kind = TokenType.L_PAREN
        elif word in _KEYWORDS:
            kind = _KEYWORDS[word]
        elif found["text"]:
            kind, word = TokenType.STRING, clean_text(found["text"])[1:-1].replace("''", "'")
        elif found["number"]:
            kind = TokenType.NUMBER
        elif found["type"] and found["type"].lower() in _TYPES:
            yield Token(TokenType.DCOLON if word[0] == ":" else TokenType.ALIAS, "", 1, 1, *span)
            kind = _TYPES[found["type"].lower()]
        elif found["call"]:
            if word not in functions and word not in ("cast", "any"):
                known = ", ".join(sorted(functions))
                raise ConditionError(f"the functions are {known}; got {shortened(word)}")
            # The mark keeps sqlglot from reading the call in its own way.
            kind, word = TokenType.VAR, word if word == "cast" else f"{word}()"
        elif found["word"] or found["quoted"]:
            word = found["word"] or found["quoted"][1:-1].replace('""', '"')
            kind = TokenType.IDENTIFIER
            if len(word) > _LONGEST_NAME:
                raise ConditionError(f"{shortened(word)} is too long for a column's name")
            on_column(word)
        elif found["date"]:
            raise ConditionError("a date needs quotes, as in '2024-01-31'")
        else:
            unclosed = word in "'\"`"
            raise ConditionError(
                "a quote is not closed" if unclosed else f"{shortened(word)} is unknown"
            )
        yield Token(kind, word, 1, 1, *span)


class _Converter:
    """Turns the forms that are allowed into nodes, and refuses any other."""

    def __init__(self) -> None:
        self._operations = 0

    def node(self, tree: Any, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise ConditionError(f"its operations are nested more than {MAX_DEPTH} deep")
        if constant := _constant(tree):
            return Node(constant[0], detail=[constant[1]])
        if isinstance(tree, exp.Column) and not tree.table:
            return Node("column", detail=tree.name)
        if isinstance(tree, exp.Paren):
            return self.node(tree.this, depth + 1)
        operation, operands, detail = _parts(tree)
        self._operations += max(len(operands) - 1, 1)
        if self._operations > MAX_OPERATIONS:
            raise ConditionError(f"it has over {MAX_OPERATIONS:,} operations; list values after IN")
        nodes = [self.node(operand, depth + 1) for operand in operands]
        if operation == "in":
            nodes += _lists(tree.expressions)
        node = Node(operation, tuple(nodes), detail)
        return Node("not", (node,)) if tree.args.get("negate") else node


def _parts(tree: Any) -> tuple[str, list[Any], Any]:
    """The operation at the top of `tree`, its operands and its detail."""
    if isinstance(tree, exp.And | exp.Or):
        return tree.key, list(tree.flatten(unnest=False)), None
    if isinstance(tree, exp.EQ) and _is_any(tree.expression):
        return "array_contains", [*tree.expression.expressions, tree.this], None
    if isinstance(tree, _COMPARISONS):  # 1 < lift < 2 is a chain, as in Python
        chain: list[Any] = []
        waiting: list[Any] = [tree]
        while waiting:
            if isinstance(part := waiting.pop(), _COMPARISONS):
                waiting += [part.expression, part.key, part.this]
            else:
                chain.append(part)
        return "compare", chain[::2], chain[1::2]
    if isinstance(tree, exp.Between):
        return "compare", [tree.args["low"], tree.this, tree.args["high"]], ["lte", "lte"]
    if isinstance(tree, exp.In) and tree.args.get("field"):
        return "array_contains", [tree.args["field"], tree.this], None
    if isinstance(tree, exp.In) and tree.expressions:
        return "in", [tree.this, *(each for each in tree.expressions if not _constant(each))], None
    if isinstance(tree, exp.Anonymous) and tree.name.endswith("()") and not _is_any(tree):
        return tree.name.removesuffix("()"), tree.expressions, None
    if isinstance(tree, exp.Cast):
        return f"as {tree.to.this.name.lower()}", [tree.this], None
    if isinstance(tree, (*_BINARY, exp.Not, exp.Neg, exp.Null, exp.Boolean)):
        name = str(tree.this).lower() if isinstance(tree, exp.Boolean) else tree.key
        return name, list(tree.iter_expressions()), None
    raise ConditionError("an operator or a value is missing or out of place")


def _is_any(tree: Any) -> bool:
    return isinstance(tree, exp.Anonymous) and tree.name == "any()"


def _constant(tree: Any) -> tuple[str, str] | None:
    """The kind and the spelling of a number or a quoted text."""
    if isinstance(tree, exp.Neg) and isinstance(tree.this, exp.Literal) and tree.this.is_number:
        return "number", f"-{tree.this.this}"
    if isinstance(tree, exp.Literal):
        return "quoted" if tree.is_string else "number", tree.this
    return None


def _lists(trees: list[Any]) -> list[Node]:
    """The constants after IN, with those that are compared in the same way in one node."""
    lists: dict[tuple[str, bool, bool], list[str]] = {}
    for kind, text in filter(None, map(_constant, trees)):
        lists.setdefault((kind, bool(re.match(DAY, text)), ":" in text), []).append(text)
    return [Node(kind, detail=texts) for (kind, *_), texts in lists.items()]
