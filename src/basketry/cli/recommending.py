"""The commands that recommend: train, recommend, evaluate and serve."""

import argparse
from typing import TYPE_CHECKING, Any

from basketry.cli.messages import say, showing_progress
from basketry.cli.options import Commands, add_command, add_flag, given
from basketry.cli.output import add_output, check_output, emit_table, refuse_bad_target
from basketry.cli.source import add_reading_flags, add_source, read_baskets
from basketry.errors import BasketryError
from basketry.loading import load_model
from basketry.recommend.methods import METHODS

if TYPE_CHECKING:
    import polars as pl

    from basketry.core.record import Record
    from basketry.recommend import Recommender
    from basketry.recommend.reasons import Recommendation


def register(commands: Commands) -> None:
    _add_train(add_command(commands, "train", _train, "Learn a recommender and save it."))
    _add_recommend(
        add_command(commands, "recommend", _recommend, "Recommend for a basket or a file of them.")
    )
    _add_evaluate(
        add_command(commands, "evaluate", _evaluate, "Compare recommenders on held-out baskets.")
    )
    _add_serve(add_command(commands, "serve", _serve, "Answer recommendations over HTTP."))


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that `basketry train` wrote")


def _add_k(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--k", "-k", type=int, default=10, metavar="N", help="items per basket (default 10)"
    )


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", "-o", required=True, metavar="MODEL", help="such as shop.basketry"
    )
    parser.add_argument("--method", choices=METHODS, default="weighted", help="default: weighted")
    for name, method in METHODS.items():
        if method.options:
            flags = parser.add_argument_group(f"--method {name}", method.config.__doc__)
            for option, (summary, _, placeholder) in method.options.items():
                add_flag(flags, option, placeholder, summary.replace("%", "%%"))
    add_source(parser)


def _train(options: argparse.Namespace) -> None:
    from basketry.recommend import Recommender

    refuse_bad_target(options.output, options)
    names = (name for method in METHODS.values() for name in method.options)
    model = Recommender(options.method, **given(options, *names))
    with showing_progress():
        model.fit(read_baskets(options)).save(options.output)
    say(f"Wrote {options.output}: {model.describe()}.", options)
    if model.settings:
        settings = " ".join(f"`{name}={value}`" for name, value in model.settings.items())
        say(f"Settings: {settings}", options)


def _add_recommend(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    # With nargs="*", argparse would refuse items that follow a flag.
    parser.add_argument(
        "items",
        nargs="+",
        default=[],
        metavar="ITEM",
        help="the basket, by name or id; may be empty",
    ).required = False
    _add_k(parser)
    for name, summary in (
        ("allow", "recommend only from these"),
        ("deny", "never recommend these"),
    ):
        add_flag(parser, name, "ITEM", f"{summary}; repeat for more", repeated=True)
    parser.add_argument(
        "--reasons", type=int, metavar="N", help="rules per item (default 1 in a table, else 3)"
    )
    parser.add_argument(
        "--batch", metavar="FILE", help="score each basket of this file; see the reading flags"
    )
    add_output(parser, rows=100)
    add_reading_flags(parser)


def _recommend(options: argparse.Namespace) -> None:
    check_output(options)
    if options.batch and (options.items or options.reasons is not None):
        raise BasketryError("`batch=` takes neither items nor `reasons=`. Leave out one or other.")
    if not options.batch and (stray := given(options, "basket", "item", "exclude", "where")):
        raise BasketryError(
            f"`{next(iter(stray))}=` says how to read a `batch=` file. Name the items of one "
            "basket after the model, and items to leave out with `deny=`."
        )
    model = load_model(options.model)
    for item in (*options.items, *(options.allow or ()), *(options.deny or ())):
        if model.vocabulary.find(item) is None:
            raise BasketryError(model.vocabulary.describe_unknown(item))
    (_recommend_for_file if options.batch else _recommend_for_basket)(model, options)


def _recommend_for_file(model: "Recommender", options: argparse.Namespace) -> None:
    from basketry.core.column_specs import RECOMMENDATION_SPECS
    from basketry.output.display import counted

    with showing_progress():
        baskets = read_baskets(options, source=options.batch)
        table = model.recommend_many(baskets, options.k, allow=options.allow, deny=options.deny)
    if (keys := baskets.context.keys) is not None:
        clashes = {name: f"basket_{name}" for name in keys.columns if name in table.columns}
        table = keys.rename(clashes)[table["basket"]].hstack(table)
    title = f"Recommendations for {counted(len(baskets), 'basket')}"
    emit_table(table, title, options, RECOMMENDATION_SPECS)


def _recommend_for_basket(model: "Recommender", options: argparse.Namespace) -> None:
    import polars as pl

    from basketry.core.column_specs import RECOMMENDATION_SPECS
    from basketry.output.display import join_items

    on_screen = options.format == "table" and not options.output
    nested = f".{options.format}{options.output or ''}".lower().endswith((".jsonl", ".parquet"))
    reasons = (1 if on_screen else 3) if options.reasons is None else options.reasons
    found = model.recommend(
        options.items, options.k, allow=options.allow, deny=options.deny, reasons=reasons
    )
    if not found:
        say("No item is left to recommend.", options)
    rows = [
        (rank, each.item, each.score, each.popular, _as_data(each) if nested else _as_text(each))
        for rank, each in enumerate(found, 1)
    ]
    columns = ("rank", "item", "score", "popular", "because")
    table = pl.DataFrame(rows, columns, orient="row", strict=False, infer_schema_length=None)
    title = f"For {join_items(options.items) or 'an empty basket'}"
    emit_table(table.drop("popular") if on_screen else table, title, options, RECOMMENDATION_SPECS)


def _as_data(found: "Recommendation") -> list[dict[str, Any]]:
    return [vars(rule) for rule in found.because]


def _as_text(found: "Recommendation") -> str:
    return "popular" if found.popular else "; ".join(map(_in_words, found.because))


def _in_words(rule: "Record") -> str:
    from basketry.core.column_specs import SPECS
    from basketry.output.display import counted, format_cell

    if not rule.antecedent:
        return "popular"
    measures = (
        f"{name} {format_cell(SPECS[name].format, rule[name])}" for name in ("confidence", "lift")
    )
    against = "despite " if rule.weight < 0 else ""
    items = " + ".join(map(str, rule.antecedent))
    return f"{against}{items}: {counted(rule.count, 'basket')}, {', '.join(measures)}"


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        "--method",
        action="append",
        choices=METHODS,
        help="repeat for more (default: all)",
    )
    _add_k(parser)
    parser.add_argument("--split", choices=("random", "time"), help="default: random")
    parser.add_argument("--test-share", metavar="SHARE", help="baskets held out (default 20%%)")
    parser.add_argument("--seed", type=int, metavar="N", help="for the split (default 0)")
    add_output(parser)
    add_source(parser)


def _evaluate(options: argparse.Namespace) -> None:
    from basketry.core.column_specs import NUMBER
    from basketry.output.display import counted
    from basketry.recommend import evaluate

    check_output(options)
    settings = given(options, "methods", "k", "split", "test_share", "seed")
    with showing_progress():
        table = evaluate(read_baskets(options), **settings)
    held_out = counted(table["baskets"][0], "held-out basket")
    if options.format == "table" and not options.output:
        table = _side_by_side(table)
    title = f"The top {options.k} on {held_out}, with 95% intervals"
    emit_table(table, title, options, dict.fromkeys(table.columns, NUMBER))


def _side_by_side(table: "pl.DataFrame") -> "pl.DataFrame":
    """A row for each measure and a column for each method, which fits a terminal."""
    import polars as pl

    def cell(row: dict[str, Any], name: str) -> str:
        return f"{row[name]:.3f} ({row[f'{name}_low']:.3f}-{row[f'{name}_high']:.3f})"

    measures = [name for name in table.columns if f"{name}_low" in table.columns]
    rows = table.iter_rows(named=True)
    columns = {row["method"]: [cell(row, name) for name in measures] for row in rows}
    return pl.DataFrame({"measure": measures, **columns})


def _add_serve(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument("--host", metavar="ADDRESS", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, metavar="N", help="default: 8000; 0 for any free port")


def _serve(options: argparse.Namespace) -> None:
    from basketry.recommend.server import serve

    serve(load_model(options.model), **given(options, "host", "port"))
