"""Every example in the README, the docs and the docstrings runs."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

import basketry as bk
from basketry.core.measures import MEASURES
from basketry.example import write_shop

ROOT = Path(__file__).parent.parent
# The page on Spark needs a session, and is run with the Spark tests.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/spark.md"})]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("src/**/*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_on_a_page(page, tmp_path, monkeypatch, command, capfd):
    """A block of type `output` must be what the example before it printed."""
    monkeypatch.chdir(tmp_path)
    text, names, printed = page.read_text(encoding="utf-8"), {}, ""
    if "basketry example shop.csv" not in text:
        write_shop("shop.csv")
    for language, code in BLOCK.findall(text):
        if language == "python":
            capfd.readouterr()
            exec(compile(code, str(page), "exec"), names)
            printed = capfd.readouterr().out
        elif language == "sh" and code.startswith("basketry"):
            for line in code.replace("\\\n", " ").splitlines():
                done = command(*shlex.split(line, comments=True)[1:])
                assert done.status == 0, f"{line}\n{done.err}"
                printed = done.out
        elif language == "output":
            assert code.strip() == printed.strip()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs/spark.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_every_measure_is_documented():
    page = (ROOT / "docs/measures.md").read_text(encoding="utf-8")
    assert [name for name in MEASURES if f"| `{name}` |" not in page] == []


def test_the_reference_has_every_command_and_name(command):
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    commands = re.findall(r"^    (\w+)  ", command("--help").out, re.MULTILINE)
    assert "rules" in commands
    assert [name for name in [*commands, *bk.__all__] if f"`{name}`" not in page] == []
