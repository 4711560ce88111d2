"""From a clean CSV file to baskets, against pandas.read_csv and a group-by into lists.

Run: python -m benchmarks.reading DATA_FOLDER
"""

import gzip
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl

import basketry as bk
from basketry.core.vocabulary import clean_text
from benchmarks.harness import best_time, data_folder, markdown_table


def compare(name, path, basket, item):
    """Time both. basketry also nets quantities and keeps prices, customers and times."""

    def with_pandas():
        return pd.read_csv(path).groupby(basket)[item].agg(list)

    peer_seconds, lists = best_time(with_pandas, budget=10)
    seconds, _ = best_time(lambda: bk.read(path, basket=basket, item=item), budget=10)
    # The group-by nets nothing, so the results are compared with netting turned off.
    baskets = bk.read(path, basket=basket, item=item, quantity="")
    expected = {
        str(key): names
        for key, items in lists.items()
        if (names := {clean_text(str(each)) for each in items if pd.notna(each)})
    }
    if dict(zip(baskets.context.keys[basket], map(set, baskets), strict=True)) != expected:
        raise SystemExit(f"{name}: basketry and pandas disagree")
    return {
        "File": name,
        "MB": path.stat().st_size / 1e6,
        "Lines": baskets.origin.lines,
        "pandas (s)": peer_seconds,
        "basketry (s)": seconds,
        "Times as fast": peer_seconds / seconds,
    }


def main():
    data = data_folder()
    with tempfile.TemporaryDirectory() as folder:
        retail, instacart = Path(folder, "retail.csv"), Path(folder, "instacart.csv")
        retail.write_bytes(gzip.decompress((data / "online_retail.csv.gz").read_bytes()))
        lines = pl.read_parquet(data / "instacart/order_products__train.parquet")
        names = pl.read_parquet(data / "instacart/products.parquet", columns=[0, 1])
        lines.join(names, "product_id", maintain_order="left").write_csv(instacart)
        rows = [
            compare("Online Retail", retail, "InvoiceNo", "Description"),
            compare("Instacart", instacart, "order_id", "product_name"),
        ]
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
