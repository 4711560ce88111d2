"""The report: rendering against reading and mining, and the size of the file."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

import basketry as bk
from basketry.analysis import discover
from basketry.example import write_shop
from basketry.web.report import write_report
from benchmarks.harness import best_time, data_folder, markdown_table


def jobs(data, scratch):
    """For each job, what reads its baskets and what finds its rules."""
    write_shop(scratch / "shop.csv")
    retail = partial(bk.read, data / "online_retail.csv.gz", basket="InvoiceNo", item="Description")
    instacart = partial(
        bk.read,
        data / "instacart/order_products__train.parquet",
        basket="order_id",
        item="product_id",
        labels=data / "instacart/products.parquet",
    )
    movielens = partial(
        bk.read,
        data / "movielens/ratings.csv",
        basket="userId",
        item="movieId",
        where="rating >= 4",
        labels=data / "movielens/movies.csv",
    )
    return {
        "Example shop, discover": (partial(bk.read, scratch / "shop.csv"), discover),
        "Online Retail, discover": (retail, discover),
        "Instacart, discover": (instacart, discover),
        "MovieLens, discover": (movielens, discover),
        "Online Retail, min_count=60": (retail, partial(bk.mine_rules, min_count=60)),
        "MovieLens, min_count=30": (movielens, partial(bk.mine_rules, min_count=30)),
    }


def rules_on_page(path, rules):
    """How many rules the page holds, once it is seen to lead with the best of `rules`."""
    embedded = re.search(r'id="rule-data">(.*?)</script>', path.read_text("utf-8"), re.DOTALL)
    page = json.loads(embedded[1])
    assert page["about"]["total"] == len(rules)
    assert page["values"]["lift"][:100] == rules.best(100)["lift"].to_list()
    return len(page["values"]["count"])


def measure(read, find, path):
    reading, baskets = best_time(read)
    mining, rules = best_time(partial(find, baskets))
    rendering, _ = best_time(partial(write_report, baskets, path, rules=rules))
    return {
        "rules": len(rules),
        "on the page": rules_on_page(path, rules),
        "read (s)": reading,
        "mine (s)": mining,
        "render (s)": rendering,
        "render / (read + mine)": rendering / (reading + mining),
        "file (MB)": path.stat().st_size / 1e6,
    }


def main():
    data = data_folder()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rows = [
            {"job": name, **measure(read, find, scratch / "report.html")}
            for name, (read, find) in jobs(data, scratch).items()
        ]
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
