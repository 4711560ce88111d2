// The rules that payload.py embeds, and what the search and the table share.
// An item's name reaches the page only through `element`, which adds it as text.
"use strict";

const { about, values } = JSON.parse(document.getElementById("rule-data").textContent);
const ruleNumbers = values.count.map((_, rule) => rule);
const isPartial = ruleNumbers.length < about.total;
const shownNames = about.names.map((name, item) => about.shownNames[item] ?? name);

for (const { name, kind } of about.columns) {
  if (kind === "items" || kind === "text") continue;
  values[name] = values[name].map((value) => (value === null ? null : Number(value)));
}

/** Text without case or accents, for matching. */
function fold(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

const foldedNames = shownNames.map(fold);

/** The items whose name has every word of `query`. */
function itemsMatching(query) {
  const words = fold(query).split(/\s+/);
  return [...foldedNames.keys()].filter((item) =>
    words.every((word) => foldedNames[item].includes(word)),
  );
}

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function button(attributes, label, action) {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

function itemName(item) {
  return element("bdi", {}, shownNames[item]);
}

function withDecimals(digits) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return new Intl.NumberFormat("en", options).format;
}

const formats = {
  count: withDecimals(0),
  number: (value) => (Math.abs(value) >= 0.1 || !value ? twoDecimals(value) : value.toPrecision(2)),
  share: (value) =>
    `${value >= 0.01 || !value ? (100 * value).toFixed(1) : (100 * value).toPrecision(2)}%`,
  p_value: (value) => (value < 0.001 ? "< 0.001" : value.toFixed(3)),
  plain: (value) => String(Number(value.toPrecision(15))),
  text: String,
};
const twoDecimals = withDecimals(2);

function counted(number, noun) {
  return `${formats.count(number)} ${noun}${number === 1 ? "" : "s"}`;
}
