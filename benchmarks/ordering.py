"""What the printed order adds to a job, from Python lists to a table, and to its first rows."""

import json
from functools import partial

import basketry as bk
from benchmarks.harness import best_time, data_folder, isolated, markdown_table, read_dat


def time_job(path, task, count):
    lists = read_dat(path)
    if task == "rules":
        mine = partial(bk.mine_rules, lists, min_count=count, max_consequent=1)
    else:
        mine = partial(bk.mine_itemsets, lists, min_count=count, kind=task)
    calls = (
        lambda: mine().to_polars(sort=False),
        lambda: mine().to_polars(),
        lambda: mine().head().to_polars(),
    )
    rounds = [[best_time(call, repeats=3)[0] for call in calls] for _ in range(3)]
    unsorted, printed, head = map(min, zip(*rounds, strict=True))
    return f"{printed / unsorted:.2f} ({head / unsorted:.2f})"


def main():
    folder, rows = data_folder() / "baskets", []
    for name, each in json.loads((folder / "expected.json").read_text()).items():
        counts = dict.fromkeys(["all", "closed", "maximal"], each["min_count"])
        counts["rules"] = each["rules"]["min_count"]
        path = folder / f"{name}.dat"
        cells = {task: isolated(time_job, path, task, n).value for task, n in counts.items()}
        rows.append({"Set": name, **cells})
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
