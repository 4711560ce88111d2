"""The report, driven in a browser."""

import csv
import io
import json
import random
from itertools import combinations

import polars as pl
import pytest

import basketry as bk
from basketry.analysis import discover, sentences
from basketry.output.display import printable
from basketry.web.report import write_report

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "<img src=x onerror=alert(2)>",
    '<a href="x.html">a</a> <b>b</b>',
    '"><svg onload=alert(3)>',
    "=1+2",
    "&lt;i&gt; &amp; &#65;",
    "$x^2$ %{x} {{7*7}} {0}",
    "back\\slash, 'quote'",
    "left\u202eright\u2028\x1b[31m",
    "__proto__",
    "2024-01-02",
]
LABELS = "#network .annotation .bg, #matrix .ytick text, #frequencies .ytick text"


@pytest.fixture(scope="module")
def findings(shop):
    return discover(shop)


@pytest.fixture(scope="module")
def report(shop, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(shop, path)
    return path


def column(page, heading):
    position = page.locator("th").all_inner_texts().index(heading) + 1
    return page.locator(f"tbody td:nth-child({position})").all_inner_texts()


def download(page):
    with page.expect_download() as started:
        page.click("#download")
    return started.value.suggested_filename, started.value.path().read_bytes().decode("utf-8-sig")


def centre(page, selector):
    target = page.locator(selector).last
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def hover_text(page, selector):
    page.mouse.move(*centre(page, selector))
    return page.text_content(f"{selector.split()[0]} .hovertext")


def assert_tidy(page):
    """Nothing is wider than the window, and no label overlaps another or leaves its chart."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    boxes = page.locator(LABELS).evaluate_all(
        """labels => labels.map(label => [label, label.closest('.chart')]
                                          .map(each => each.getBoundingClientRect().toJSON()))"""
    )
    assert len(boxes) > 10
    for label, chart in boxes:
        assert chart["left"] - 1 <= label["left"] < label["right"] <= chart["right"] + 1
    for (one, _), (other, _) in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) <= 0.5


def test_the_findings_are_discovers_sentences_in_families(visit, report, findings):
    page = visit(report)
    assert page.locator(".family h3").all_text_contents() == list(dict.fromkeys(findings["family"]))
    said = page.locator(".family li p").all_text_contents()
    assert sorted(said) == sorted(sentences(findings))
    assert all("in sales" in sentence for sentence in said)
    assert "only the" not in page.inner_text("body")


def test_search_gives_both_directions_with_true_counts(visit, report, shop):
    page = visit(report)
    page.fill("#product", "  WATER tón")
    assert page.locator("#matches button").all_inner_texts() == ["Tonic water"]
    both, gin, tonic = (
        sum(items <= set(basket) for basket in shop)
        for items in ({"Gin", "Tonic water"}, {"Gin"}, {"Tonic water"})
    )
    assert f"Gin\n{both} of {tonic} baskets" in page.inner_text("#answer-from")
    assert f"Gin\n{both} of {gin} baskets" in page.inner_text("#answer-to")

    page.fill("#product", "burger")
    page.get_by_role("button", name="Burger buns").click()
    assert page.inner_text("#answer-to h3") == "What leads to Burger buns"

    page.fill("#product", "caviar")
    assert "No rule names" in page.inner_text("#search-status")
    assert page.inner_text("#answers") == ""


def test_the_table_sorts_filters_pages_and_downloads(visit, report, findings, tmp_path):
    page = visit(report)
    counts = [f"{count:,}" for count in sorted(findings["count"], reverse=True)]
    page.get_by_role("button", name="Baskets", exact=True).click()
    assert column(page, "Baskets") == counts[:10]
    page.click("#next")
    assert column(page, "Baskets") == counts[10:20]
    page.get_by_role("button", name="Baskets ↓").click()
    assert column(page, "Baskets") == counts[::-1][:10]
    page.get_by_role("button", name="Also have").click()
    assert column(page, "Also have") == sorted(each[0] for each in findings["consequent"])[:10]

    page.fill("#filter-text", "limes")
    page.fill("#filter-confidence", "50")
    page.fill("#filter-lift", "3")
    page.fill("#filter-count", "120")
    kept = findings.filter("confidence >= 0.5 AND lift >= 3 AND count >= 120", containing="Limes")
    assert 0 < len(kept) < len(findings.filter(containing="Limes"))
    assert f"of {len(kept)} matching" in page.inner_text("#table-status")
    kept.write(tmp_path / "expected.csv")
    name, text = download(page)
    tables = [pl.read_csv(each) for each in (text.encode(), tmp_path / "expected.csv")]
    assert name == "rules.csv"
    assert tables[0].sort(pl.all()).equals(tables[1].sort(pl.all()))

    page.fill("#filter-lift", "1000")
    assert page.inner_text("#table-status") == "No rule matches."


def test_a_filter_keeps_a_rule_that_lies_on_it_and_infinity_sorts_first(visit, tmp_path):
    baskets = [["a", "b"]] * 7 + [["a"]] * 993 + [["c"]] * 1000
    rules = bk.mine_rules(baskets, min_count=1, min_confidence=0).with_measures("conviction")
    write_report(rules, tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.fill("#filter-confidence", "0.7")
    page.get_by_role("button", name="Conviction").click()
    assert column(page, "Conviction") == ["∞", "1.00"]


def test_every_chart_has_details_on_hover(visit, report):
    page = visit(report)
    assert "Linked here to" in hover_text(page, "#network .annotation")
    assert "confidence" in hover_text(page, "#network .point")
    assert "confidence" in hover_text(page, "#scatter .point")
    assert "lift" in hover_text(page, "#matrix .heatmap-label text")
    assert "baskets" in hover_text(page, "#frequencies .point path")


def test_a_tap_on_a_phone_shows_the_details(visit, report):
    page = visit(report, 360)
    for chart, part in (("#network", ".annotation"), ("#scatter", ".point")):
        page.touchscreen.tap(*centre(page, f"{chart} {part}"))
        assert page.text_content(f"{chart} .hovertext")


def test_the_keyboard_reaches_and_works_every_control(visit, shop, tmp_path):
    write_report(shop, tmp_path / "all.html", diverse=False)  # so that an item has many rules
    page = visit(tmp_path / "all.html")
    controls = "[...document.querySelectorAll('a[href], button, input, summary')]"
    visible = page.evaluate(f"{controls}.flatMap((each, n) => each.checkVisibility() ? [n] : [])")
    reached = set()
    for _ in range(len(visible) + 3):
        page.keyboard.press("Tab")
        reached.add(page.evaluate(f"{controls}.indexOf(document.activeElement)"))
    assert len(visible) > 30
    assert reached >= set(visible)
    page.locator("#answer-from button").press("Enter")
    assert page.inner_text("#answer-from h3").endswith(page.input_value("#filter-text"))
    assert "matching" in page.inner_text("#table-status")


def test_the_page_is_tidy_as_the_window_changes(visit, report):
    page = visit(report)
    for width in (1100, 768, 360):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
        assert_tidy(page)


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("online_retail.csv.gz", {"basket": "InvoiceNo", "item": "Description"}),
        ("movielens/ratings.csv", {"basket": "userId", "item": "movieId", "where": "rating >= 4"}),
    ],
)
def test_real_names_fit_at_both_widths(visit, data, tmp_path, file, options):
    labels = data / "movielens/movies.csv" if "movie" in file else None
    write_report(bk.read(data / file, labels=labels, **options), tmp_path / "report.html")
    for width in (1100, 360):
        assert_tidy(visit(tmp_path / "report.html", width))


def test_hostile_names_stay_text(visit, tmp_path):
    pairs = [HOSTILE[start : start + 2] for start in range(0, len(HOSTILE), 2)]
    rules = bk.mine_rules(pairs * 5, min_count=5)
    rules = rules.with_columns(family=["=cmd<i>"] * len(rules))
    write_report(pairs * 5, tmp_path / "report.html", rules=rules, title=HOSTILE[0])
    page = visit(tmp_path / "report.html")
    shown = {printable(name) for name in HOSTILE}

    def squeezed(texts):
        return {text.replace(" ", "") for text in texts}

    assert page.title() == page.inner_text("h1") == HOSTILE[0]
    assert set(page.locator(".family li b").all_text_contents()) == shown
    for labels in ("#network .annotation-text", "#matrix .ytick text"):
        assert squeezed(page.locator(labels).all_text_contents()) == squeezed(shown)
    for name in shown:
        page.fill("#product", name)
        assert page.text_content("#answer-from h3 b") == name
        page.fill("#filter-text", name)
        assert name in page.locator("tbody bdi").all_text_contents()
    hovered = hover_text(page, "#scatter .point").replace(" ", "")
    assert sum(name in hovered for name in squeezed(shown)) >= 2
    assert page.locator("img, svg a, [onload], [onerror], main script").count() == 0

    page.fill("#filter-text", "")
    rows = list(csv.DictReader(io.StringIO(download(page)[1], newline="")))
    assert {json.loads(row["antecedent"])[0] for row in rows} == set(HOSTILE)
    assert {row["family"] for row in rows} == {'"=cmd<i>"'}


def test_with_no_findings_the_page_says_why(visit, shop, tmp_path):
    write_report(shop, tmp_path / "report.html", min_support=0.9)
    text = visit(tmp_path / "report.html").inner_text("#findings")
    assert text.startswith("No findings")
    assert bk.mine_rules(shop, min_support=0.9).note.replace("`", "") in text


def test_a_million_rules_make_a_small_page_that_says_it_is_partial(visit, tmp_path):
    chance = random.Random(1).random
    common = [f"A product with a long and descriptive name, number {n}" for n in range(13)]
    baskets = [[item for item in common if chance() < 0.8] for _ in range(300)]
    baskets += [["Salt", "Pepper"]] * 5 + [["Salt"], ["Pepper"]] * 30
    rules = bk.mine_rules(baskets, min_count=2, min_confidence=0)
    assert len(rules) > 1_000_000
    assert not len(rules.best(5000).filter(containing="Salt"))
    write_report(baskets, tmp_path / "report.html", rules=rules)
    assert (tmp_path / "report.html").stat().st_size < 10_000_000

    page = visit(tmp_path / "report.html")
    for part in ("#partial", "#search .guide", "#table-status", "#scatter-caption"):
        assert f"{len(rules):,}" in page.inner_text(part)
    assert column(page, "Lift")[0] == f"{rules['lift'].max():.2f}"
    page.fill("#product", "salt")
    assert "Pepper" in page.inner_text("#answer-from")
    assert "leading rules" in page.inner_text("#download")
    name, text = download(page)
    assert name == f"leading-{len(text.splitlines()) - 1}-of-{len(rules)}-rules.csv"


def test_columns_show_as_their_specs_say(visit, tmp_path):
    rules = bk.mine_rules([["a", "b"], ["c"]] * 2000, min_count=1).with_measures("fisher_p")
    write_report(rules.with_columns(store=[17850] * 2, my_share=[0.5] * 2), tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    cells = [column(page, name)[0] for name in ("Baskets", "Fisher's p", "Store", "My share")]
    assert cells == ["2,000", "< 0.001", "17850", "0.5"]
