"""The figures of `plot`, and the layout of the network."""

import html
import random
from collections import Counter
from itertools import combinations

import pytest

import basketry as bk
from basketry.plots.labels import fitted, widest
from basketry.plots.leading import sizes
from basketry.plots.placement import place
from basketry.plots.plotting import plot


@pytest.fixture(scope="module")
def rules(shop):
    return bk.mine_rules(shop, min_count=60, min_confidence=0.2)


def test_the_scatter_has_a_dot_for_each_rule_shaded_by_lift(rules):
    dots = plot(rules, "scatter", top=len(rules)).data[0]
    lift_at = {(rule.support, rule.confidence, rule.lift) for rule in rules}
    assert sorted(zip(dots.x, dots.y, strict=True)) == sorted(
        (rule.support, rule.confidence) for rule in rules
    )
    assert (dots.x[-1], dots.y[-1], rules["lift"].max()) in lift_at
    assert list(dots.marker.color) == sorted(dots.marker.color)
    assert f"5 of {len(rules):,} rules" in plot(rules, "scatter", top=5).layout.title.subtitle.text


def test_a_figure_has_no_button_that_uploads_it(rules, visit, tmp_path):
    plot(rules, "scatter").update_layout(title_text="Ours").write_html(tmp_path / "figure.html")
    buttons = visit(tmp_path / "figure.html").locator(".modebar-btn")
    buttons.first.wait_for(state="attached")
    titles = buttons.evaluate_all("all => all.map(button => button.dataset.title)")
    assert titles[:2] == ["Download plot as a PNG", "Zoom"]
    assert not [title for title in titles if "share" in title.lower() or "cloud" in title.lower()]


def test_the_matrix_puts_each_lift_under_its_pair(rules):
    figure = plot(rules, "matrix")
    names = figure.layout.yaxis.ticktext
    lifts = {frozenset(rule.antecedent + rule.consequent): f"{rule.lift:.1f}" for rule in rules}
    assert len(names) == 12
    for row, cells in zip(names, figure.data[1].text, strict=True):
        assert list(cells) == [lifts.get(frozenset((row, column)), "") for column in names]


def test_the_network_draws_only_links_that_rules_make_and_crowds_no_item(rules):
    figure = plot(rules, top=20)
    name_at = {(box.x, box.y): box.text for box in figure.layout.annotations}
    links = [
        {name_at[end] for end in zip(line.x, line.y, strict=True)} for line in figure.data[:-1]
    ]
    assert 10 < len(name_at) <= 20
    assert all(len(rules.filter(containing=link)) for link in links)
    degrees = Counter(name for link in links for name in link)
    assert len(degrees) == len(name_at)
    assert max(degrees.values()) <= 4


def test_rules_with_no_pairs_still_draw(rules):
    longer = rules.filter(sizes(rules) > 2)
    assert plot(longer).layout.annotations
    assert any(" + " in label for label in plot(longer, "matrix").layout.yaxis.ticktext)


def test_frequencies_take_whatever_read_takes():
    figure = plot([["<b>", "jam"], ["<b>"], ["<b>"], []])
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;", "jam")
    assert figure.data[0].x == (0.75, 0.25)


@pytest.mark.parametrize("kind", ["network", "scatter", "matrix"])
def test_no_rules_give_a_figure_that_says_so(rules, kind):
    assert "no rules" in plot(rules.head(0), kind).layout.title.subtitle.text


def test_mistakes_are_named(rules, shop):
    with pytest.raises(bk.BasketryError, match="one of network"):
        plot(rules, "pie")
    with pytest.raises(bk.BasketryError, match="give the baskets"):
        plot(rules, "frequencies")
    with pytest.raises(bk.BasketryError, match="give rules"):
        plot(shop, "matrix")
    with pytest.raises(bk.BasketryError, match="at most 16"):
        plot(rules, "matrix", top=100)


@pytest.mark.parametrize("seed", range(20))
def test_no_two_nodes_share_room(seed):
    chance = random.Random(seed)
    columns = chance.choice([2, 6])
    links = chance.sample(list(combinations(range(20), 2)), chance.randint(1, 16))
    positions = place(links, columns)
    assert set(positions) == {node for link in links for node in link}
    assert all(0 <= x <= columns - 0.5 and y >= 0 for x, y in positions.values())
    for one, other in combinations(positions.values(), 2):
        assert max(abs(one[0] - other[0]), abs(one[1] - other[1])) >= 1


@pytest.mark.parametrize("seed", range(20))
def test_any_label_fits_its_room_and_has_no_markup(seed):
    chance = random.Random(seed)
    for _ in range(30):
        text = "".join(chance.choices("  iiWM漢ab<>&$", k=chance.randint(1, 120))).strip() or "a"
        lines = fitted(text, 120, 3).split("<br>")
        assert len(lines) <= 3
        assert widest(lines) <= 120
        assert not set("<>$") & set("".join(lines))
        assert set(html.unescape("".join(lines))) <= {*text, "…", " "}
