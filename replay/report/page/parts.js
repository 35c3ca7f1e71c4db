// The pieces that all sections share. Text enters the page only as text nodes.
/* exported button, byteSize, card, colour, counted, duration, element, grouped, legend,
   openingInTurn, place, runTitle, table */
"use strict";

/** `tag` may have classes: `p.small`. Children that are false or empty are left out. */
function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

function button(tag, label, onClick, title) {
  const made = element(tag, label);
  made.onclick = onClick;
  if (title) made.title = title;
  return made;
}

function card(id, heading, ...children) {
  const made = element("section", element("div.heading", heading), children);
  made.id = id;
  return made;
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", cells.map(cell => element(tag, cell)));
  return element("div.scrolls",
    element("table", row("th", headings), rows.map(cells => row("td", cells))));
}

/** A line, whose folder shows under the pointer. */
function place(text) {
  return Object.assign(element("code", text.replace(/^.*\//, "")), {title: text});
}

/** Shows the first few, and the rest when asked. */
function openingInTurn(items, few) {
  const list = element("div.stack", items.slice(0, few));
  if (items.length <= few) return list;
  const more = button("button.plain", `Show ${grouped(items.length - few)} more`,
    () => more.replaceWith(...items.slice(few)));
  list.append(more);
  return list;
}

/** Each entry is a colour's name and its label. */
function legend(entries) {
  return element("div.legend", entries.map(([name, label]) => {
    const swatch = element("i");
    swatch.style.background = `var(--${name})`;
    return element("span", swatch, label);
  }));
}

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A run has a `letter` only beside another. */
function runTitle(run, title) {
  return run.letter ? `${title} of ${run.letter}` : title;
}

function grouped(count) {
  return count.toLocaleString("en-US");
}

function counted(count, one, many) {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

function byteSize(bytes) {
  if (bytes < 10000) return `${grouped(bytes)} B`;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 6);
  return `${(bytes / 1024 ** power).toFixed(1)} ${" KMGTPE"[power]}iB`;
}

/** With three digits, or with `step` as many as tell multiples of that apart. */
function duration(seconds, step) {
  if (seconds === 0) return "0";
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "\u00b5s"];
  const decimals = -Math.floor(Math.log10((step || seconds / 100) * scale) + 1e-6);
  return `${(seconds * scale).toFixed(Math.min(Math.max(decimals, 0), 9))} ${unit}`;
}
