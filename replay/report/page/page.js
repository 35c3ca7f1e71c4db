// Puts the page together from the data that html.cpp writes.
/* global byteSize, card, CostsCard, counted, duration, element, findingsCard, grouped, savingsCard,
   styleCharts, table, TimelineCard */
"use strict";

function factsOf(run) {
  const calls = counted(run.calls, "call", "calls");
  return `${run.name}, ${calls}${run.ranks && " on " + run.ranks} under ${run.runtime}`;
}

function dataSeconds(run) {
  return run.costs.reduce((sum, cost) => sum + cost.seconds, 0);
}

function tiles(run) {
  const {to_device: up, from_device: down, allocs, allocated_bytes: allocated} = run.totals;
  const tile = (label, value, detail) => element("section",
    element("span.small", label), element("strong", value), element("span.small", detail));
  return element("div.tiles",
    tile("Predicted time", duration(run.seconds), `${duration(dataSeconds(run))} for mapping`),
    tile("To device", byteSize(up.bytes), `in ${counted(up.count, "copy", "copies")}`),
    tile("From device", byteSize(down.bytes), `in ${counted(down.count, "copy", "copies")}`),
    tile("Allocated", byteSize(allocated), `in ${counted(allocs, "block", "blocks")}`),
    tile("Peak memory", byteSize(run.peakBytes), "on one device"));
}

function comparisonCard(runs) {
  const change = (a, b) => {
    if (a === b) return element("span.quiet", "the same");
    const ratio = Math.max(a, b) / Math.min(a, b);
    const text = b === 0 ? "gone" : a === 0 ? "new" : ratio < 2 ?
      `${b > a ? "+" : "\u2212"}${(100 * Math.abs(b - a) / a).toFixed(1)}%` :
      `${grouped(Number(ratio.toPrecision(3)))}\u00d7 ${b > a ? "more" : "less"}`;
    return element(b > a ? "b.bad" : "b.good", text);
  };
  const row = (label, valueOf, text) =>
    [label, ...runs.map(run => text(valueOf(run))), change(...runs.map(valueOf))];
  const time = seconds => duration(seconds);
  return card("comparison", element("h2", "Side by side"), table(["", "A", "B", "B against A"], [
    row("Predicted time", run => run.seconds, time),
    row("Host and kernels, as recorded", run => run.hostSeconds + run.kernelSeconds, time),
    row("Mapping, were nothing to overlap", dataSeconds, time),
    row("Bytes to the device", run => run.totals.to_device.bytes, byteSize),
    row("Bytes from the device", run => run.totals.from_device.bytes, byteSize),
    row("Copies", run => run.totals.to_device.count + run.totals.from_device.count, grouped),
    row("Allocations", run => run.totals.allocs, grouped),
    row("Peak memory", run => run.peakBytes, byteSize),
  ]));
}

function showPage(data) {
  const {runs, machine} = data;
  const isPair = runs.length > 1;
  runs.forEach((run, i) =>
    Object.assign(run, {letter: isPair ? "AB"[i] : "", histories: new Map(run.histories)}));
  const title = isPair ? runs.map(run => run.name).join(" and ") : runs[0].program || runs[0].name;
  document.title = `${title} \u2013 tofrom`;
  const findings = runs.map(findingsCard);
  const savings = runs.map(run => savingsCard(run, data));
  const timeline = new TimelineCard(runs);
  const costs = new CostsCard(data);
  document.querySelector("main").append(
    element("header", element("h1", title), runs.map(run =>
      element("p.quiet", run.letter && element("b", `${run.letter}: `), factsOf(run),
        ` \u00b7 predictions are for ${machine}`))),
    isPair ? comparisonCard(runs) : tiles(runs[0]),
    element("div.pair", findings, savings), timeline.element, costs.element,
    element("footer.small", element("details",
      element("summary", "Written by tofrom. Its charts use Chart.js, under this license."),
      element("pre", data.license))));
  const draw = () => {
    styleCharts();
    timeline.draw();
    costs.draw();
  };
  draw();
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  addEventListener("resize", () => timeline.update());
}

addEventListener("DOMContentLoaded",
  () => showPage(JSON.parse(document.getElementById("data").textContent)));
