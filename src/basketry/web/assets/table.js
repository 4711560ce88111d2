// The table of rules: filter, sort, turn pages and download.
"use strict";

const ruleTable = (() => {
  const ROWS_PER_PAGE = 10;
  const byId = (id) => document.getElementById(id);
  const columns = about.columns.filter((column) => column.shown);
  const collator = new Intl.Collator("en", { numeric: true });
  const state = { rules: ruleNumbers, page: 0, column: null, descending: false, item: null };

  function filtered() {
    const query = byId("filter-text").value.trim();
    const items = new Set(state.item === null ? itemsMatching(query) : [state.item]);
    const named = (rule) =>
      values.antecedent[rule].some((item) => items.has(item)) ||
      values.consequent[rule].some((item) => items.has(item));
    const least = [
      ["count", byId("filter-count").valueAsNumber],
      // Dividing by 100 can land just above the share that was meant, and lose a rule on it.
      ["confidence", Number((byId("filter-confidence").valueAsNumber / 100).toPrecision(15))],
      ["lift", byId("filter-lift").valueAsNumber],
    ].filter(([, bound]) => !Number.isNaN(bound));
    return ruleNumbers.filter(
      (rule) => named(rule) && least.every(([name, bound]) => values[name][rule] >= bound),
    );
  }

  function sorted(rules) {
    if (!state.column) return rules;
    const { name, kind } = state.column;
    const sideText = (items) => items.map((item) => shownNames[item]).join("\t");
    const keys = kind === "items" ? values[name].map(sideText) : values[name];
    const sign = state.descending ? -1 : 1;
    const compare = isWords(kind) ? collator.compare : (one, other) => (one > other) - (one < other);
    const unknown = (rule) => keys[rule] === null;
    return rules.sort((a, b) => unknown(a) - unknown(b) || sign * compare(keys[a], keys[b]));
  }

  function isWords(kind) {
    return kind === "items" || kind === "text";
  }

  function cell({ name, kind, heading }, rule) {
    const value = values[name][rule];
    if (kind !== "items") {
      const text = value === null ? "" : formats[kind](value);
      return element("td", { class: kind, "data-heading": heading }, text);
    }
    const lines = value.map((item, place) => element("span", {}, place ? "+ " : "", itemName(item)));
    return element("td", { class: kind }, ...lines);
  }

  function status(first, shown) {
    const { length } = state.rules;
    const range = `${formats.count(first + 1)}–${formats.count(first + shown)}`;
    const kind = length < ruleNumbers.length ? "matching rule" : "rule";
    const text = length ? `Showing ${range} of ${counted(length, kind)}.` : "No rule matches.";
    const held = `${formats.count(ruleNumbers.length)} of ${counted(about.total, "rule")}`;
    return isPartial ? `${text} This page holds only the leading ${held}.` : text;
  }

  function draw() {
    const first = state.page * ROWS_PER_PAGE;
    const rules = state.rules.slice(first, first + ROWS_PER_PAGE);
    const rows = rules.map((rule) => element("tr", {}, ...columns.map((each) => cell(each, rule))));
    byId("table").tBodies[0].replaceChildren(...rows);
    byId("table-status").textContent = status(first, rules.length);
    // Unlike `disabled`, this leaves the keyboard's focus where it is.
    byId("previous").setAttribute("aria-disabled", first === 0);
    byId("next").setAttribute("aria-disabled", first + rules.length >= state.rules.length);
    const noun = isPartial ? "leading rule" : "rule";
    byId("download").textContent = `Download ${counted(state.rules.length, noun)} as CSV`;
  }

  function refresh() {
    state.rules = sorted(filtered());
    state.page = 0;
    draw();
  }

  function turn(pages) {
    const page = state.page + pages;
    if (page >= 0 && page * ROWS_PER_PAGE < state.rules.length) state.page = page;
    draw();
  }

  function heading(column) {
    const header = element("th", { scope: "col", class: column.kind });
    const sort = () => {
      const largestFirst = !isWords(column.kind) && column.highestIsBest;
      state.descending = state.column === column ? !state.descending : largestFirst;
      state.column = column;
      for (const other of header.parentNode.children) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
      refresh();
    };
    header.append(button({ title: column.meaning }, column.heading, sort));
    return header;
  }

  /** As in basketry's own CSV: a list is a JSON array, and text like a formula a JSON string. */
  function csvCell(value, kind) {
    if (value === null) return "";
    if (!isWords(kind)) return String(value).replace("Infinity", "inf");
    let text = kind === "items" ? JSON.stringify(value.map((item) => about.names[item])) : `${value}`;
    if (/^\s*[=+\-@"]|^[\t\r]/.test(text)) text = JSON.stringify(text);
    return `"${text.replaceAll('"', '""')}"`;
  }

  function download() {
    const header = about.columns.map(({ name }) => csvCell(name, "text"));
    const rows = state.rules.map((rule) =>
      about.columns.map(({ name, kind }) => csvCell(values[name][rule], kind)),
    );
    const text = [header, ...rows].map((cells) => `${cells.join(",")}\r\n`).join("");
    // Without the byte order mark, Excel does not take the file for UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
    const name = isPartial ? `leading-${rows.length}-of-${about.total}-rules.csv` : "rules.csv";
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Show the rules that name `item`, and no others. */
  function showItem(item) {
    byId("filters").reset();
    byId("filter-text").value = shownNames[item];
    state.item = item;
    refresh();
    byId("rules").scrollIntoView();
    byId("table").parentNode.focus({ preventScroll: true });
  }

  byId("table").tHead.rows[0].append(...columns.map(heading));
  byId("filter-text").addEventListener("input", () => (state.item = null));
  byId("filters").addEventListener("input", refresh);
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  byId("download").addEventListener("click", download);
  refresh();
  return { showItem };
})();
