"""The options of reading are declared once, and every way in agrees with that."""

import inspect

import pytest

import basketry as bk
from basketry.cli.main import build_parser
from basketry.reading.options import DECLARED


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]


def test_read_takes_and_documents_each_option():
    assert keywords(bk.read) == list(DECLARED)
    assert [
        name for name in DECLARED if f"\n{name}: " not in bk.read.__doc__.replace("  ", "")
    ] == []


@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "baskets",
        "rules",
        "itemsets",
        "explain",
        "discover",
        "compare",
        "recommend",
        "evaluate",
        "report -o x",
        "train -o x",
    ],
)
def test_each_command_has_each_flag(command):
    flags = [
        f"--{name.replace('_', '-')}{'=1' * bool(each.placeholder)}"
        for name, each in DECLARED.items()
    ]
    parsed = vars(build_parser().parse_args([*command.split(), "file", *flags]))
    assert [name for name in DECLARED if parsed[name] not in ("1", 1, ["1"])] == []


def test_spark_takes_those_that_are_declared_for_it():
    spark = pytest.importorskip("basketry.spark")
    declared = {name for name, each in DECLARED.items() if each.on_spark == "frames"}
    for function in (spark.mine_itemsets, spark.mine_rules):
        assert set(keywords(function)) & set(DECLARED) == declared
