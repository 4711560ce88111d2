"""`follows` finds planted orders, and nothing that a habit, a season or a launch explains."""

import math
import random
import statistics
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk
import tests.strategies  # noqa: F401  (the profile)
from basketry.analysis import follow_search
from basketry.core.windows import DAY, Window
from basketry.kernels.sequences.following import PAIR, assess
from basketry.reading.histories import read_histories
from tests.platforms import compiled
from tests.sequences.by_hand import as_baskets, dates_for, short_histories


def shop_with(habit, customers=400, seed=0, visits=(6, 30)):
    """A year of random baskets. `habit` adds to one customer's, which it gets as {day: items}."""
    chance, histories = random.Random(seed), []
    for _ in range(customers):
        days = sorted(chance.sample(range(365), chance.randint(*visits)))
        baskets = {day: chance.sample("cdefghij", chance.randint(1, 3)) for day in days}
        habit(baskets, chance)
        histories.append(dict(sorted(baskets.items())))
    return as_baskets([[*each.values()] for each in histories], [[*each] for each in histories])


def pairs(rules):
    return [(*rule.antecedent, *rule.consequent) for rule in rules]


def assessed(histories, window, rates, single=False):
    """The figures of the pair from the first item to the second."""
    every, found = np.ones(len(histories.vocabulary), bool), np.zeros(1, PAIR)
    found["later"], found["single"] = 1, single
    assess(follow_search.FollowSearch(histories, window, every, every).lines, rates, found)
    return found


def a_then_b(baskets, chance):
    baskets[day := chance.choice([*baskets])].append("a")
    if chance.random() < 0.5 and day + 10 < 365:
        baskets.setdefault(day + 10, []).append("b")


@given(short_histories(least=1), st.integers(1, 3) | st.sampled_from(["2d", "5d"]), st.data())
def test_counts_and_chances_against_every_deal(histories, within, data):
    histories = [*histories, [[0], [1]]]
    days = data.draw(dates_for(histories))
    ours, window = read_histories(as_baskets(histories, days), ""), Window.of(within, "within")
    order, most = ours.customers.to_list(), window.length // (1 if window.in_steps else DAY)
    rates = np.random.default_rng(0).uniform(0.05, 0.9, len(ours.steps))
    rates = data.draw(st.sampled_from([rates, np.empty(0)]))
    lags, expected, by_first, single = [], 0.0, 0.0, data.draw(st.booleans())
    for place, customer in enumerate(order):
        history = histories[customer]
        clock = range(len(history)) if window.in_steps else days[customer]
        end = clock[-1] if window.in_steps else max(map(max, days))
        firsts = [s for s, basket in enumerate(history) if 0 in basket]
        others = [s for s in range(len(history)) if s not in firsts]
        watched = [s for s in range(len(history)) if clock[s] + most <= end]
        whole = [a for a in firsts if a in watched]
        whole = [whole[place % len(whole)]] if single and whole else whole
        exposed = {s for s in others for a in whole if 0 < clock[s] - clock[a] <= most}
        later = [s for s in others if 1 in history[s]]
        if hits := sorted(exposed.intersection(later)):
            lags.append(clock[hits[0]] - max(clock[a] for a in firsts if a < hits[0]))
        odds = (rates / (1 - rates))[ours.offsets[place] :] if len(rates) else [1] * len(history)
        deals = {d: math.prod(odds[s] for s in d) for d in combinations(others, len(later))}
        expected += sum(w for d, w in deals.items() if exposed & set(d)) / sum(deals.values())
        leading = {a for a in watched for s in later if 0 < clock[s] - clock[a] <= most}
        staying = {a for a in whole if 1 in history[a]}
        both = [s for s in firsts if 1 in history[s]]
        blind = {a for a in watched for s in both if 0 < clock[s] - clock[a] <= most} - leading
        free = [s for s in {*whole, *{*watched} - {*firsts} - blind} if 1 not in history[s]]
        moves = combinations(free, len(whole) - len(staying))
        by_first += statistics.mean(bool(leading & {*moved, *staying}) for moved in moves)

    found = assessed(ours, window, rates, single)
    expected = expected if len(rates) else max(expected, by_first)
    assert (found["count"], found["expected"]) == (len(lags), pytest.approx(expected))
    if lags:
        assert found["lag"] / (1 if window.in_steps else DAY) == statistics.median(lags)


@compiled
class TestOnMadeUpShops:
    def test_a_planted_order_has_its_share_lag_and_direction(self):
        rules = bk.follows(shop_with(a_then_b))
        assert pairs(rules) == [("a", "b")]
        rule, watched = rules[0], rules["antecedent_count"][0]
        assert (rule.usual_days, rules.options["within"]) == (10, "30d")
        assert rule.by_chance < 0.25 < 0.42 < rule.confidence == rule.count / watched < 0.58
        assert rule.sentence.startswith(
            f"Of {watched} customers who could be followed for 30 days after a, {rule.count} ("
        )
        assert "went on to b in that time, usually after 10 days; chance" in rule.sentence

    def test_the_p_value_is_near_the_exact_tail(self):
        from scipy.stats import binom

        histories = [[["c"], ["a"], ["b"]]] * 80 + [[["a"], ["c"], ["b"]]] * 20
        found = assessed(read_histories(histories, ""), Window(1, True), np.empty(0))
        assert 1 <= math.exp(found["log_p"][0]) / binom.sf(79, 100, 0.5) < 1.1

    def test_neither_the_screen_nor_stopping_early_loses_a_rule(self, monkeypatch):
        def weakly(baskets, chance):
            for first, later, share in zip("klmnop", "qrstuv", range(4, 16, 2), strict=True):
                baskets[day := chance.choice([*baskets])].append(first)
                soon = chance.random() < share / 100
                baskets.setdefault(day + 5 if soon else chance.randrange(365), []).append(later)

        shop = shop_with(weakly)
        screened = bk.follows(shop)
        monkeypatch.setattr(follow_search, "_SCREEN_SHARE", 0.0)
        assert 2 < len(screened) < 6
        assert bk.follows(shop) == screened
        monkeypatch.setattr(follow_search, "_FIRST_BATCH", 1)
        assert pairs(bk.follows(shop, top=2)) == pairs(screened)[:2]

    def test_windows_past_the_end_of_the_data_do_not_lower_the_share(self):
        def mostly_late(baskets, chance):
            day = chance.randrange(355, 365) if chance.random() < 0.6 else chance.randrange(300)
            baskets.setdefault(day, []).append("a")
            if day + 10 < 365:
                baskets.setdefault(day + 10, []).append("b")

        assert bk.follows(shop_with(mostly_late))["confidence"].to_list() == [1.0]

    def test_what_is_bought_beside_a_makes_no_rule_of_its_own(self):
        def with_a_cable(baskets, chance):
            a_then_b(baskets, chance)
            for basket in baskets.values():
                basket += ["cable"] * (chance.random() < (0.7 if "a" in basket else 0.02))

        shop = shop_with(with_a_cable)
        assert pairs(bk.follows(shop)) == [("a", "b")]
        assert pairs(bk.follows(shop, antecedent="cable")) == []

    def test_items_that_are_always_bought_together_name_each_other(self):
        def with_a_cable(baskets, chance):
            a_then_b(baskets, chance)
            for basket in baskets.values():
                basket += ["cable"] * ("a" in basket)

        shop = shop_with(with_a_cable)
        rules = bk.follows(shop)
        assert pairs(rules) == [("a", "b"), ("cable", "b")]
        assert "The cause may be cable," in rules[0].sentence
        assert "The cause may be a," in bk.follows(shop, antecedent="cable")[0].sentence

    @pytest.mark.parametrize("latest_start", [0, 200])
    def test_a_regular_habit_follows_nothing(self, latest_start):
        def monthly_coffee(baskets, chance):
            baskets.clear()
            start, phase = chance.randrange(latest_start + 7), chance.randrange(4)
            for week, day in enumerate(range(start, 365, 7)):
                baskets[day] = [*map(str, chance.sample(range(30), 3))]
                baskets[day] += ["coffee"] * (week % 4 == phase) + ["welcome"] * (week == 0)

        assert pairs(bk.follows(shop_with(monthly_coffee))) == []

    @pytest.mark.parametrize(("cycle", "within"), [(60, None), (30, "3d")])
    def test_an_order_that_recurs_is_found_and_makes_no_other(self, cycle, within):
        def recurring(baskets, chance):
            for day in range(chance.randrange(cycle), 360, cycle):
                baskets.setdefault(day, []).append("a")
                baskets.setdefault(day + 2, []).append("b")

        rules = bk.follows(shop_with(recurring, visits=(10, 10)), within=within)
        assert (pairs(rules), rules[0].confidence, rules[0].usual_days) == ([("a", "b")], 1, 2)
        assert "after one of their purchases of a" in rules[0].sentence

    def test_two_regular_habits_make_no_rule(self):
        def history(phase):
            return [
                ["c", *["a"] * (n % 6 == phase % 6), *["b"] * (n % 5 == phase % 5)]
                for n in range(60)
            ]

        phases = random.Random(0).choices(range(30), k=600)
        assert pairs(bk.follows([*map(history, phases)], within=5)) == []

    def test_a_phase_of_many_purchases_has_no_direction(self):
        def phase(baskets, chance):
            start = chance.randrange(-60, 365)
            for day, basket in baskets.items():
                basket += [x for x in "ab" if 0 <= day - start < 60 and chance.random() < 0.5]

        assert pairs(bk.follows(shop_with(phase, visits=(60, 80)))) == []

    def test_no_rule_comes_from_filling_the_steps_that_an_order_leaves(self):
        chance = random.Random(0)
        histories = [[[chance.choice("cdefg")] for _ in range(4)] for _ in range(1000)]
        for history in histories:
            history[place := chance.randrange(3)], history[place + 1] = ["tea"], ["jam"]
        assert pairs(bk.follows(histories)) == [("tea", "jam")]
        assert pairs(bk.follows(histories, antecedent="jam")) == []

    def test_a_mistyped_year_does_not_move_the_end_of_the_data(self):
        def late(baskets, chance):
            a_then_b(baskets, chance)
            baskets.update({9900: ["c"]} if strays and strays.pop() else {})

        strays = [True]
        ours, clean = (bk.follows(shop_with(each)) for each in (late, a_then_b))
        assert ours[0].sentence == clean[0].sentence

    @pytest.mark.parametrize(
        "rates",
        [
            lambda day, taste: (0.6 * taste, 0.6 * taste),
            lambda day, taste: (0.7 * (300 < day < 325), 0.9 if 325 <= day < 345 else 0.01),
            lambda day, taste: (0.8 * (101 < day < 107), 0.8 * (109 < day < 114)),
            lambda day, taste: (0.3 * (day < 200), 0.5 if 200 <= day < 215 else 0.1 * (day > 200)),
            lambda day, taste: (0.4 * (abs(day - 365 * taste) < 20),) * 2,
            lambda day, taste: (
                0.8 * (taste < 0.4 and 280 < day < 310),
                0.8 if taste < 0.4 and 310 <= day < 335 else 0.05,
            ),
        ],
        ids=["taste", "season", "festival", "launch", "phase", "holiday of a few"],
    )
    def test_no_rule_comes_from(self, rates):
        def habit(baskets, chance):
            taste = chance.random()
            for day, basket in baskets.items():
                basket += [
                    x for x, p in zip("ab", rates(day, taste), strict=True) if chance.random() < p
                ]

        assert pairs(bk.follows(shop_with(habit, customers=1500))) == []

    def test_no_rule_comes_from_a_large_basket_after_a(self):
        def stocking_up(baskets, chance):
            for basket in baskets.values():
                basket[:] = map(str, chance.sample(range(60), 4))
            baskets[day := chance.choice([*baskets])].append("a")
            baskets[day + 5] = [*map(str, chance.sample(range(60), 20))]

        assert pairs(bk.follows(shop_with(stocking_up, visits=(25, 35)))) == []

    def test_a_reorder_and_a_second_receipt_are_no_rules(self):
        def habit(baskets, chance):
            day = chance.choice([*baskets])
            baskets[day].append("a")
            baskets[day + 0.01], baskets[day + 7.5] = ["b"], ["a"]

        shop = shop_with(habit)
        assert pairs(bk.follows(shop)) == []
        assert pairs(bk.follows(shop, within="1h")) == [("a", "b")]

    def test_lists_get_a_window_of_steps(self):
        chance, histories = random.Random(0), []
        for _ in range(200):
            history = [[chance.choice("cdefgh")] for _ in range(6)]
            history[place := chance.randrange(5)], history[place + 1] = ["a"], ["b"]
            histories.append(history)
        rules = bk.follows(histories)
        assert (pairs(rules), rules[0].usual_steps) == ([("a", "b")], 1)
        assert "went on to b in their next step" in rules[0].sentence


def test_an_empty_result_says_why(tmp_path):
    baskets = as_baskets([[["a"], ["b"]]] * 9, [[0, 20]] * 9)
    assert "three steps or more" in bk.follows(baskets).note
    assert "shorter `within=`" in bk.follows(baskets, within="30d").note
    assert "`within='30d'`" in bk.follows(baskets, within=30).note
    (none := bk.follows([[]])).write(tmp_path / "none.parquet")
    assert bk.load(tmp_path / "none.parquet") == none


@compiled
def test_sequels_follow_in_movielens(data):
    folder = data / "movielens"
    viewers = bk.read(folder / "ratings.csv", basket="userId", labels=folder / "movies.csv")
    found = pairs(bk.follows(viewers, antecedent=[858, 1221]))
    assert found[0] == ("Godfather, The (1972)", "Godfather: Part II, The (1974)")
    assert found[0][::-1] not in found
