// The product search: what goes with an item, and what leads to it.
"use strict";

(() => {
  const MOST_MATCHES = 6;
  const MOST_ANSWERS = 5;
  const input = document.getElementById("product");
  const matches = document.getElementById("matches");
  const answers = document.getElementById("answers");

  const rulesOf = about.names.map(() => []);
  for (const rule of ruleNumbers) {
    for (const item of [...values.antecedent[rule], ...values.consequent[rule]]) {
      rulesOf[item].push(rule);
    }
  }

  const isPair = (rule) => values.antecedent[rule].length + values.consequent[rule].length === 2;
  const pairCounts = rulesOf.map((rules) => rules.filter(isPair).length);

  /** The ways to read a rule: from one side to the other, with the counts of that direction. */
  function directions(rule) {
    const read = (from, to) => ({
      from: values[from][rule],
      to: values[to][rule],
      count: values.count[rule],
      outOf: values[`${from}_count`][rule],
      share: values.count[rule] / values[`${from}_count`][rule] || 0,
      usual: values[`${to}_count`][rule] / about.basketCount,
    });
    const forwards = read("antecedent", "consequent");
    const reversible = about.pairsGoBothWays && isPair(rule);
    return reversible ? [forwards, read("consequent", "antecedent")] : [forwards];
  }

  function roughly(share) {
    const isWhole = (share >= 0.1 && share <= 0.99) || share === 1;
    return isWhole ? `${Math.round(100 * share)}%` : formats.share(share);
  }

  function bold(items) {
    return items.flatMap((item, place) => [place ? " + " : "", element("b", {}, itemName(item))]);
  }

  function row(link, item, side) {
    const [own, others] = side === "from" ? [link.from, link.to] : [link.to, link.from];
    const company = own.filter((each) => each !== item);
    const joint = side === "from" ? ", when they also have " : ", which leads to it together with ";
    const bar = element("span", { class: "bar" });
    bar.style.setProperty("--share", link.share);
    bar.style.setProperty("--chance", link.usual);
    const figure = element("span", { class: "figure" }, roughly(link.share));
    const counts = `${formats.count(link.count)} of ${counted(link.outOf, "basket")}`;
    const text = element(
      "p",
      {},
      ...bold(others),
      ...(company.length ? [joint, ...bold(company)] : []),
      element("br", {}),
      `${counts}, against ${roughly(link.usual)} of all baskets`,
    );
    return element("li", {}, element("div", { class: "meter" }, figure, bar), text);
  }

  /** The panel for the rules that have `item` on one `side`: the simplest, then the surest. */
  function answer(item, side, title) {
    const size = (link) => link.from.length + link.to.length;
    const links = rulesOf[item].flatMap(directions).filter((link) => link[side].includes(item));
    links.sort((one, other) => size(one) - size(other) || other.share - one.share);
    const rows = links.slice(0, MOST_ANSWERS).map((link) => row(link, item, side));
    const panel = element(
      "article",
      { class: "answer", id: `answer-${side}` },
      element("h3", {}, title, ...bold([item])),
      rows.length
        ? element("ul", {}, ...rows)
        : element("p", { class: "status" }, "Nothing, among the rules on this page."),
    );
    if (links.length > rows.length) {
      const label = `${formats.count(links.length - rows.length)} more: see the table`;
      panel.append(button({}, label, () => ruleTable.showItem(item)));
    }
    return panel;
  }

  function choose(item, chip) {
    for (const each of matches.children) each.setAttribute("aria-pressed", each === chip);
    answers.replaceChildren(
      answer(item, "from", "What goes with "),
      answer(item, "to", "What leads to "),
    );
  }

  function status(query, found) {
    if (!query) return "Or choose one:";
    if (!found) {
      const rules = isPartial ? "None of the leading rules" : "No rule";
      return `${rules} names such a product. It may still be in the data.`;
    }
    const rest = found > MOST_MATCHES ? `; type more to narrow them. The first ${MOST_MATCHES}` : "";
    return `${counted(found, "matching product")}${rest}:`;
  }

  function search() {
    const query = input.value.trim();
    const typed = fold(query);
    const isExact = (item) => foldedNames[item] === typed;
    const found = itemsMatching(query).sort(
      (one, other) => isExact(other) - isExact(one) || pairCounts[other] - pairCounts[one],
    );
    const chips = found.slice(0, MOST_MATCHES).map((item) => {
      const chip = button({}, itemName(item), () => choose(item, chip));
      return chip;
    });
    matches.replaceChildren(...chips);
    document.getElementById("search-status").textContent = status(query, found.length);
    if (found.length) choose(found[0], chips[0]);
    else answers.replaceChildren();
  }

  input.addEventListener("input", search);
  search();
})();
