"""Whole processes, start-up included, against the pandas and mlxtend script for the same job."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import best_time, data_folder, markdown_table

COMMAND = [str(Path(sys.executable).with_name("basketry"))]
FIVE = [list(films) for films in ("MIS", "IS", "MS", "MI", "IS")]
FIVE_IN_BASKETRY = f"""
import basketry as bk
print(bk.mine_rules({FIVE}, min_support=0.3, min_confidence=0.7))
"""
FIVE_IN_MLXTEND = f"""
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder
encoder = TransactionEncoder()
frame = pd.DataFrame(encoder.fit_transform({FIVE}), columns=encoder.columns_)
rules = association_rules(apriori(frame, 0.3, use_colnames=True), min_threshold=0.7)
print(len(rules), "rules", rules)
"""
FRANCE_IN_MLXTEND = """
import sys
import pandas as pd
from mlxtend.frequent_patterns import apriori, association_rules
lines = pd.read_excel(sys.argv[1])
lines["Description"] = lines["Description"].str.strip()
lines = lines[~lines["InvoiceNo"].astype(str).str.startswith("C") & (lines["Country"] == "France")]
frame = lines.groupby(["InvoiceNo", "Description"])["Quantity"].sum().unstack().gt(0)
itemsets = apriori(frame.drop(columns="POSTAGE"), 0.07, use_colnames=True)
rules = association_rules(itemsets, metric="lift", min_threshold=6)
rules = rules[rules["confidence"] >= 0.8]
print(len(rules), "rules", rules)
"""
FRANCE_FLAGS = [
    *("--basket", "InvoiceNo", "--item", "Description", "--where", "Country = 'France'"),
    *("--exclude", "POSTAGE", "--min-support", "7%", "--min-confidence", "0.8", "--min-lift", "6"),
]


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def seconds_of(arguments, expected, repeats=7, **environment):
    def run():
        options = {"capture_output": True, "text": True, "env": {**os.environ, **environment}}
        return subprocess.run(arguments, check=True, **options).stdout

    seconds, printed = best_time(run, repeats, budget=15)
    assert printed.startswith(expected), printed
    return seconds


def main():
    workbook = data_folder() / "online_retail.xlsx"
    france = [*COMMAND, "rules", workbook, *FRANCE_FLAGS]
    with tempfile.TemporaryDirectory() as folder:
        five = Path(folder) / "five.dat"
        five.write_text("\n".join(map(" ".join, FIVE)))
        five_by_command = [
            *COMMAND,
            "rules",
            five,
            "--min-support",
            "0.3",
            "--min-confidence",
            "0.7",
        ]
        drop_in = FIVE_IN_MLXTEND.replace("mlxtend.frequent_patterns", "basketry.mlxtend")
        drop_in = drop_in.replace("mlxtend.preprocessing", "basketry.mlxtend")
        five_theirs = seconds_of(python(FIVE_IN_MLXTEND), "2 rules")
        importing = seconds_of(python("import mlxtend.frequent_patterns"), "")
        france_theirs = seconds_of(python(FRANCE_IN_MLXTEND, workbook), "8 rules")
        jobs = [
            ("Five baskets, library", python(FIVE_IN_BASKETRY), "2 rules", five_theirs),
            ("Five baskets, command", five_by_command, "2 rules", five_theirs),
            ("Five baskets, drop-in", python(drop_in), "2 rules", five_theirs),
            ("France from the workbook", france, "8 rules", france_theirs),
            ("`--help`, against importing mlxtend", [*COMMAND, "--help"], "usage", importing),
            ("`import basketry`, against the same", python("import basketry"), "", importing),
        ]
        rows = [
            {
                "Job": name,
                "mlxtend, s": theirs,
                "Ours, s": (ours := seconds_of(job, start)),
                "Ratio": theirs / ours,
            }
            for name, job, start, theirs in jobs
        ]
        first = seconds_of(france, "8 rules", repeats=1, NUMBA_CACHE_DIR=f"{folder}/first")
        ahead = seconds_of([*COMMAND, "compile"], "", repeats=1, NUMBA_CACHE_DIR=f"{folder}/ahead")
    cold = (
        f"With an empty cache, the France job takes {first:.1f} s. "
        f"`basketry compile`, which compiles every kernel, takes {ahead:.0f} s."
    )
    print(f"{markdown_table(rows)}\n\n{cold}")


if __name__ == "__main__":
    main()
