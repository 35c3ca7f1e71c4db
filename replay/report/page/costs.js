/* global button, byteSize, card, chartIn, colour, column, counted, duration, element, grouped,
   legend, place, rowAxis, rowsPlot, ROW, variableLink */
/* exported CostsCard */
"use strict";

/** Predicted time by line, variable or cause. Two runs share their rows and their scale. */
class CostsCard {
  constructor(data) {
    Object.assign(this, {data, rows: element("div.rows"), foot: element("div"), charts: []});
    this.buttons = ["line", "variable", "cause"].map(by =>
      button("button", by, () => this.draw(by)));
    const isUsed = (name, cause) =>
      data.runs.some(run => run.costs.some(cost => cost.cause === cause));
    const slowest = data.runs.filter(run => run.slowest)
      .map(run => `rank ${run.slowest}${run.letter && " of " + run.letter}`);
    this.element = card("costs",
      [
        element("h2", "Costs"),
        element("span.quiet", "predicted, were nothing to overlap",
          slowest.length > 0 && `; on the slowest, ${slowest.join(" and ")}`),
        element("div.end", legend(data.causes.filter(isUsed).map(name => [name, name]))),
        element("div.buttons", this.buttons),
      ],
      this.rows, this.foot);
  }

  /** Dearest first, each with a sum for each run. */
  groups(by) {
    const {runs, causes} = this.data;
    const keys = {line: "place", variable: "variable", cause: "cause"};
    const groups = new Map();
    runs.forEach((run, side) => run.costs.forEach(cost => {
      const cause = causes[cost.cause];
      const key = by === "variable" && cause === "runtime" ? null : cost[keys[by]];
      if (!groups.has(key)) {
        const nothing = () => ({seconds: 0, bytes: 0, copies: 0, parts: causes.map(() => 0)});
        groups.set(key, {key, sums: runs.map(nothing), variables: new Set()});
      }
      const {sums: {[side]: sum}, variables} = groups.get(key);
      sum.seconds += cost.seconds;
      sum.parts[cost.cause] += cost.seconds;
      if (cost.variable) variables.add(cost.variable);
      if (cause === "allocation" || cause === "runtime") return;
      sum.bytes += cost.bytes;
      sum.copies += cost.count;
    }));
    const most = group => Math.max(...group.sums.map(sum => sum.seconds));
    return [...groups.values()].sort((a, b) => most(b) - most(a));
  }

  label(by, {key, variables}) {
    const link = name =>
      variableLink(this.data.runs.find(run => run.histories.has(name)) || this.data.runs[0], name);
    if (by === "cause") return element("div", this.data.causes[key]);
    if (key === null) return element("div.quiet", "(calls and launches)");
    if (by === "variable") return element("div", link(key));
    return element("div", place(key),
      [...variables].slice(0, 6).map((name, i) => [i === 0 ? " \u00a0" : ", ", link(name)]));
  }

  // Lines move when a program is edited, so two runs are better compared by variable.
  draw(by = this.by || (this.data.runs.length > 1 ? "variable" : "line"), count = 12) {
    const {runs} = this.data;
    this.by = by;
    for (const each of this.buttons) each.setAttribute("aria-pressed", each.textContent === by);
    for (const chart of this.charts) chart.destroy();
    const all = this.groups(by);
    const shown = all.slice(0, count);
    const plots = runs.map(() => rowsPlot(shown.length));
    const numbers = (side, heading, text) => {
      const made = column(heading, shown.map(group => element("div", text(group.sums[side]))));
      made.classList.add("number");
      return made;
    };
    const moved = sum => sum.copies > 0 && `${byteSize(sum.bytes)} in ${grouped(sum.copies)}`;
    this.rows.style.gridTemplateColumns =
      `fit-content(28%) repeat(${runs.length}, minmax(0, 1fr) auto auto)`;
    this.rows.replaceChildren(column(by, shown.map(group => this.label(by, group))),
      ...runs.flatMap((run, side) => [
        plots[side],
        numbers(side, run.letter ? `time in ${run.letter}` : "time", sum => duration(sum.seconds)),
        numbers(side, "copied", moved),
      ]));
    const most = Math.max(...shown.flatMap(group => group.sums.map(sum => sum.seconds)), 0);
    this.charts = plots.map((plot, side) =>
      this.chart(plot, shown.map(group => group.sums[side]), most));
    const more = Math.min(all.length - count, 100);
    this.foot.replaceChildren(more <= 0 ? "" : button("button.plain",
      `Show ${counted(more, "more row", "more rows")}`, () => this.draw(by, count + more)));
  }

  chart(plot, sums, most) {
    const datasets = this.data.causes.map((name, cause) => ({
      label: name,
      data: sums.map((sum, y) => ({x: sum.parts[cause], y})),
      backgroundColor: colour(name),
      barThickness: 14,
    }));
    const label = ({dataset, raw}) => `${dataset.label}: ${duration(raw.x)}`;
    return chartIn(plot, "Time by cause", {
      type: "bar",
      data: {datasets},
      options: {
        indexAxis: "y",
        layout: {padding: {top: ROW}},
        scales: {
          x: {display: false, stacked: true, min: 0, max: most || 1},
          y: {...rowAxis(sums.length), stacked: true},
        },
        plugins: {tooltip: {callbacks: {title: () => "", label}}},
      },
    });
  }
}
