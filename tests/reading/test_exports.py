"""Exports of shops and of MovieLens, with no options. The data is made up, the columns real."""

import json

import pandas as pd
import polars as pl
import pytest

import basketry as bk

# Order, customer, day, code, name, quantity and unit price. The tea is renamed on its last line.
LINES = [
    (1, "a", 1, "T1", "Tea", 1, 3.0),
    (1, "a", 1, "J1", "Jam, plum", 3, 2.0),
    (2, "b", 2, "T1", "Tea", 2, 3.0),
    (2, "b", 2, "J1", "Jam, plum", 1, 2.0),
    (2, "b", 2, "M1", "Milk", 1, 1.0),
    (3, "a", 13, "T1", "Black tea", 4, 3.0),
]
BASKETS = [["Jam, plum", "Tea"], ["Jam, plum", "Milk", "Tea"], ["Tea"]]
TOTALS = {1: 9.0, 2: 9.0, 3: 12.0}


def export(of_order, of_line, once=()):
    """A row for each line. The columns in `once` are filled only on an order's first."""
    rows = []
    for number, (order, who, day, *line) in enumerate(LINES):
        row = of_order(order, who, f"2025-03-{day:02}") | of_line(number, *line)
        if number and LINES[number - 1][0] == order:
            row |= dict.fromkeys(once)
        rows.append(row)
    return pl.DataFrame(rows)


EXPORTS = {
    "Shopify": export(
        lambda order, who, day: {
            "Name": f"#100{order}",
            "Email": f"{who}@example.com",
            "Financial Status": "refunded" if order == 2 else "paid",
            "Subtotal": TOTALS[order],
            "Total": TOTALS[order],
            "Discount Code": "MAY" if order == 1 else None,
            "Created at": f"{day} 10:00:00 +0100",
            "Id": 5000 + order,
            "Receipt Number": "1-1001" if order == 1 else None,
        },
        lambda _, code, name, quantity, price: {
            "Lineitem quantity": quantity,
            "Lineitem name": name,
            "Lineitem price": price,
            "Lineitem compare at price": None,
            "Lineitem sku": None if code == "M1" else code,
        },
        once=["Financial Status", "Subtotal", "Total", "Discount Code", "Id", "Receipt Number"],
    ),
    "Shopify's shape in other words": export(
        lambda order, who, day: {
            "Beleg": f"A{order}",
            "Email": f"{who}@example.com",
            "Status": "paid",
            "Total": TOTALS[order],
            "Date": day,
        },
        lambda _, code, name, quantity, price: {
            "SKU": code,
            "Product": name,
            "Qty": quantity,
            "Price": price,
        },
        once=["Status", "Total", "Date"],
    ),
    "WooCommerce, Advanced Order Export": export(
        lambda order, who, day: {
            "Order Number": order,
            "Order Date": f"{day} 10:00",
            "Email (Billing)": f"{who}@example.com",
            "Order Total Amount": TOTALS[order],
        },
        lambda number, code, name, quantity, price: {
            "SKU": code,
            "Item #": [1, 2, 1, 2, 3, 1][number],
            "Item Name": name,
            "Quantity (- Refund)": quantity,
            "Item Cost": price,
        },
    ),
    "WooCommerce, a row for each item": export(
        lambda order, who, day: {
            "order_id": order,
            "order_number": 100 + order,
            "order_date": f"{day} 10:00:00",
            "order_total": TOTALS[order],
            "transaction_id": "ch_1" if order == 1 else None,
            "customer_id": ord(who),
        },
        lambda number, code, name, quantity, price: {
            "item_id": 70 + number,
            "item_product_id": ord(code[0]),
            "item_name": name,
            "item_sku": None,
            "item_quantity": quantity,
            "item_subtotal": quantity * price,
            "item_total": quantity * price,
        },
    ),
    "Square": export(
        lambda order, who, day: {
            "Date": day,
            "Time": "10:15:00",
            "Transaction ID": f"x{order}Q",
            "Payment ID": f"p{order}",
            "Customer ID": who,
            "Customer Name": who.upper(),
            "Customer Reference ID": None,
        },
        lambda _, code, name, quantity, price: {
            "Category": "Drinks" if code != "J1" else "Spreads",
            "Item": name,
            "Qty": float(quantity),
            "Price Point Name": "Regular",
            "SKU": code,
            "Gross Sales": f"${quantity * price + 1:.2f}",
            "Discounts": "-$1.00",
            "Net Sales": f"${quantity * price:.2f}",
            "Count": quantity,
        },
    ),
    "Odoo": export(
        lambda order, who, day: {
            "Order Reference": f"S0000{order}",
            "Customer": who,
            "Order Date": f"{day} 10:00:00",
            "Total": TOTALS[order],
        },
        lambda _, code, name, quantity, price: {
            "Order Lines/Product/Internal Reference": code,
            "Order Lines/Product/Name": name,
            "Order Lines/Quantity": quantity,
            "Order Lines/Unit Price": price,
        },
        once=["Order Reference", "Customer", "Order Date", "Total"],
    ),
    "Odoo, for import": export(
        lambda order, who, day: {
            "id": f"__export__.sale_order_{order}",
            "name": f"S0000{order}",
            "partner_id": who,
            "date_order": f"{day} 10:00:00",
        },
        lambda _, code, name, quantity, price: {
            "order_line/product_id": code,
            "order_line/name": name,
            "order_line/product_uom_qty": quantity,
            "order_line/price_unit": price,
        },
        once=["id", "name", "partner_id", "date_order"],
    ),
    "Amazon": export(
        lambda order, who, day: {
            "amazon-order-id": f"111-000000{order}-1234567",
            "merchant-order-id": None,
            "purchase-date": f"{day}T10:00:00+00:00",
            "last-updated-date": "2025-04-01T10:00:00+00:00",
            "buyer-email": f"{who}@example.com",
            "purchase-order-number": "PO-1" if order == 3 else None,
        },
        lambda number, code, name, quantity, price: {
            "order-item-id": 9000 + number,
            "product-name": name,
            "sku": code,
            "asin": f"B0000000{code}",
            "quantity": quantity,
            "item-price": quantity * price,
        },
    ),
}


def assert_is_the_shop(baskets):
    assert [sorted(each) for each in baskets] == BASKETS
    assert baskets.to_polars()["amount"].to_list() == [*TOTALS.values()]
    assert baskets.customers.tolist() == [0, 1, 0]
    assert baskets.context.time.dt.day().to_list() == [1, 2, 13]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_options(name, saved):
    frame = EXPORTS[name]
    workbook = saved([frame.columns, *frame.rows()])
    for source in (
        saved(frame.write_csv(separator="\t"), "orders.txt"),
        workbook,
        frame.to_pandas(),
    ):
        assert_is_the_shop(baskets := bk.read(source))
        assert_is_the_shop(bk.read(source, **baskets.origin.options))


def test_a_condition_on_an_order_keeps_all_its_lines(saved, baskets_of):
    path = saved(EXPORTS["Shopify"].write_csv())
    assert baskets_of(path, where="financial_status = 'paid'") == BASKETS[::2]
    assert baskets_of(path, where="discount_code IS NULL") == BASKETS[1:]
    jam = bk.read(path, where="lineitem_name LIKE 'Jam%'").to_polars()
    assert jam["Financial Status"].to_list() == ["paid", "refunded"]


def test_a_condition_on_lines_keeps_the_orders_customer(saved):
    jam = bk.read(saved(EXPORTS["Odoo"].write_csv()), where="order_lines_unit_price = 2")
    assert jam.to_polars().select("Order Reference", "Customer").rows() == [
        ("S00001", "a"),
        ("S00002", "b"),
    ]


def test_an_empty_key_is_missing_where_the_others_repeat(saved):
    baskets = bk.read(saved("order,item\n1,a\n1,b\n,c\n2,a\n"))
    assert (list(baskets), baskets.origin.left_out) == ([["a", "b"], ["a"]], {"with no basket": 1})


def test_a_list_of_products_with_counts(saved, baskets_of):
    lines = '1,"1× Tea, 3× Jam, plum"\n2,"2× Tea, 1× Jam, plum, 1× Milk"\n3,4× Tea\n'
    assert baskets_of(saved("Order #,Product(s)\n" + lines)) == BASKETS


def test_guests_are_no_customer():
    customers = [0] * 8 + [1, 2, 3, 4, 5]
    frame = pl.DataFrame({"order": range(13), "item": "tea", "customer_id": customers})
    assert bk.read(frame).customers.tolist() == [-1] * 8 + [0, 1, 2, 3, 4]


ORDERS = [
    {
        "id": order,
        "name": f"#100{order}",
        "created_at": f"2025-03-{day:02}T10:00:00-05:00",
        "customer": {"id": ord(who), "email": f"{who}@example.com"},
        "tax_lines": [{"title": "VAT", "price": "1.00"}],
        "shipping_lines": [{"title": "Post", "price": "4.00"}],
        "line_items": [
            {
                "id": 70 + n,
                "title": name,
                "name": name,
                "sku": code,
                "quantity": q,
                "price": f"{p}0",
            }
            for n, (of, _, _, code, name, q, p) in enumerate(LINES)
            if of == order
        ],
    }
    for order, who, day in dict.fromkeys(line[:3] for line in LINES)
]
NESTED = {
    "a list": lambda saved: saved(json.dumps(ORDERS, indent=2), "a.json"),
    "under a key": lambda saved: saved(json.dumps({"count": 3, "orders": ORDERS}), "a.txt"),
    "under two keys": lambda saved: saved(json.dumps({"data": {"orders": ORDERS}}), "a.json"),
    "JSON Lines": lambda saved: saved("\n".join(map(json.dumps, ORDERS)), "a.json"),
    "Python": lambda _: ORDERS,
    "no id": lambda _: [
        {k: v for k, v in each.items() if k not in ("id", "name")} for each in ORDERS
    ],
    "pandas": lambda _: pd.DataFrame(ORDERS),
    "Polars": lambda _: pl.DataFrame(ORDERS),
    "Arrow": lambda _: pl.DataFrame(ORDERS).to_arrow(),
}


@pytest.mark.parametrize("form", NESTED)
def test_orders_that_hold_their_lines(form, saved, baskets_of):
    assert_is_the_shop(bk.read(source := NESTED[form](saved)))
    assert baskets_of(source, item="title", where="quantity > 2") == [["Jam, plum"], ["Black tea"]]


def test_two_lists_of_lines_are_a_question(baskets_of):
    orders = [{"id": 1, "bought": [{"sku": "a"}], "wished": [{"sku": "b"}]}]
    with pytest.raises(bk.AmbiguousInputError) as stop:
        bk.read(orders)
    assert [baskets_of(orders, **choice) for choice in stop.value.choices] == [[["a"]], [["b"]]]


RATINGS = [
    (7, 10, 4, 881250949),
    (9, 20, 5, 891717742),
    (7, 20, 2, 878887116),
    (8, 10, 1, 880606923),
]
FILMS = [(10, "Misérables, Les (1995)", "Drama|War"), (20, "Alpha: The Start (1996)", "Comedy")]


def joined(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("ratings", "films"),
    [
        (
            ("u.data", joined(RATINGS, "\t")),
            (
                "u.item",
                joined([(*f[:2], "01-Jan-1995", "", f"http://x/{f[0]}", 0, 1) for f in FILMS], "|"),
            ),
        ),
        (("ratings.dat", joined(RATINGS, "::")), ("movies.dat", joined(FILMS, "::"))),
        (
            ("ratings.csv", "userId,movieId,rating,timestamp\n" + joined(RATINGS, ",")),
            (
                "movies.csv",
                pl.DataFrame(FILMS, ["movieId", "title", "genres"], orient="row").write_csv(),
            ),
        ),
    ],
)
def test_each_edition_of_movielens(ratings, films, saved):
    source, labels = saved(ratings[1], ratings[0]), saved(films[1], films[0], "latin-1")
    first, second = (film[1] for film in FILMS)
    assert list(bk.read(source, labels=labels)) == [[first, second], [second], [first]]
    liked = bk.read(source, labels=labels, liked=4)
    assert (list(liked), list(liked.seen)) == ([[first], [second]], [[second], [first]])
    assert liked.line_table()["rating"].to_list() == [4, 5]
    assert liked.seen.context.keys.to_series().to_list() == ["7", "8"]
    assert list(liked.filter(containing=first).seen) == []  # what 7 disliked is no item there
    assert len(bk.read(source, where="rating >= 4")) == 2


def test_liked_needs_ratings(saved):
    with pytest.raises(bk.BasketryError, match="`rating=`"):
        bk.read(saved("order,item\n1,a\n"), liked=4)


ARFF = """% A shop
@RELATION shop
@attribute tea {0}
@attribute 'plum jam' {0}
@ATTRIBUTE milk {0}
@data
"""
SPMF = "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=plum jam\n@ITEM=3=milk\n"
ORANGE = "tea\tplum jam\tmilk\tnote\nd\td\t0 1\ts\n\t\t\tmeta\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.arff", ARFF.format("{ t}") + "t,t,?\n% between\nt,'t',t\n?,?,t\n"),
        ("a.txt", ARFF.format("{no, yes}") + "yes, yes, no, {5}\nyes,yes,yes % all\nno,no,yes\n"),
        ("a.arff", ARFF.format("{0,1}") + "{0 1, 1 1}\n{0 1,1 1,2 1}, {2}\n{2 1}\n"),
        ("a.arff", ARFF.format("{t}") + "{0 t,1 t}\n{0 t,1 t,2 t}\n{2 t}\n"),
        ("a.arff", ARFF.format("numeric") + "{0 2, 1 1}\n1,3,1\n{2 1}\n"),
        ("a.txt", SPMF + "1 2\n1 2 3\n3\n"),
        ("a.txt", SPMF + "1 -1 2 1 -1 -2\n1 2 -1 3 -1 -2\n3 -1 -2\n"),
        ("a.basket", "tea=2, plum jam=1, milk=0\ntea,plum jam=0.5,milk=1\nmilk=2\n"),
        ("a.tab", ORANGE + "1\t1\t?\tx\n1\t1\t1\ty\n?\t0\t1\tz\n"),
    ],
)
def test_the_formats_of_other_miners(name, text, saved, baskets_of):
    assert baskets_of(saved(text, name)) == [
        ["plum jam", "tea"],
        ["milk", "plum jam", "tea"],
        ["milk"],
    ]


def test_arff_attributes(saved, baskets_of):
    head = "@relation r\n@attribute sky {clear, 'grey, low'}\n@attribute who string\n@data\n"
    path = saved(head + '\'grey, low\',"O\\"Neil"\n{1 b}\n?,b\n', "a.arff")
    assert baskets_of(path) == [["sky=grey, low", 'who=O"Neil'], ["sky=clear", "who=b"], ["who=b"]]
    with pytest.raises(bk.BasketryError, match=r"Data row 2 .* its 2 attributes"):
        bk.read(saved(head + "clear,a\nclear\n", "a.arff"))


def test_an_export_that_was_sorted_by_product(saved, baskets_of):
    path = saved(EXPORTS["Shopify"].sort("Lineitem name").write_csv())
    assert sorted(baskets_of(path, where="financial_status = 'refunded' OR total < 10")) == sorted(
        BASKETS[:2]
    )


def test_a_note_on_a_line_is_not_the_orders(saved):
    path = saved("order,item,note\n1,a,broken\n1,b,\n2,c,broken\n2,b,\n3,a,\n3,b,\n")
    assert len(bk.read(path, where="note IS NULL")) == 3


def test_rows_with_no_number_that_belong_to_no_order(saved):
    path = saved("order,customer,item\n1,x,a\n,,b\n,y,c\n2,z,a\n,,Total\n")
    assert list(bk.read(path)) == [["a", "b"], ["a"]]


@pytest.mark.parametrize(
    ("column", "cells"), [("store", "NNS"), ("date", ["2025-01-01"] + ["2025-02-01"] * 2)]
)
def test_receipts_that_are_numbered_afresh(column, cells):
    frame = pl.DataFrame({"receipt": [1] * 3, "item": [*"abc"], column: [*cells]})
    with pytest.raises(bk.AmbiguousInputError) as stop:
        bk.read(frame)
    assert [len(bk.read(frame, **choice)) for choice in stop.value.choices] == [2, 1]


def test_the_time_of_day_in_a_column_of_its_own():
    assert bk.read(EXPORTS["Square"]).context.time.dt.strftime("%d %R")[0] == "01 10:15"


def test_lines_as_json_in_a_cell_or_as_graphql(saved):
    cells = [
        {**each, "customer": each["customer"]["id"], "line_items": json.dumps(each["line_items"])}
        for each in ORDERS
    ]
    assert_is_the_shop(
        bk.read(saved(pl.DataFrame(cells).drop("tax_lines", "shipping_lines").write_csv()))
    )
    paged = [
        {**each, "line_items": {"edges": [{"node": n} for n in each["line_items"]]}}
        for each in ORDERS
    ]
    assert_is_the_shop(bk.read(saved(json.dumps({"data": {"orders": {"nodes": paged}}}), "a.json")))


@pytest.mark.parametrize(
    "head", ["who\tage\tsex\ns\td\td\nmeta\t\tclass\n", "mS#who\tD#age\tcD#sex\n"]
)
def test_a_table_from_orange(head, saved):
    assert list(bk.read(saved(head + "a\told\tm\nb\tyoung\t?\n", "a.tab"))) == [
        ["age=old", "sex=m"],
        ["age=young"],
    ]


def test_spmf_utilities_are_no_items(saved):
    assert list(bk.read(saved("3 5:20:12 8\n5:4:4\n", "a.txt"))) == [["3", "5"], ["5"]]
