/* global byteSize, card, counted, element, grouped, openingInTurn, place, runTitle,
   variableLink */
/* exported findingsCard */
"use strict";

function findingItem(run, finding, isOpen) {
  const quoted = new Set();
  const source = at => !quoted.has(at.place) && quoted.add(at.place) && at.source &&
    element("pre", at.source);
  const extent = [
    finding.id,
    finding.times > 1 && `${grouped(finding.times)} times`,
    finding.ranks && `on ${finding.ranks}`,
    finding.ranks && finding.wasted > 0 && `${byteSize(finding.wasted)} in all`,
  ];
  const item = element("details.item.finding",
    element("summary",
      element(`span.badge.${finding.severity}`, finding.severity),
      element("div", finding.message,
        element("p.small", element("code", finding.place), " \u00b7 ",
          finding.variable && [variableLink(run, finding.variable), " \u00b7 "],
          extent.filter(Boolean).join(" \u00b7 ")))),
    element("div.stack", source(finding),
      finding.related.map(related => [
        element("p.small", place(related.place), ": ", related.message),
        source(related),
      ]),
      finding.advice && element("p", element("b.good", "Fix: "), finding.advice),
      finding.directive && element("pre", finding.directive)));
  item.open = isOpen;
  return item;
}

function findingsCard(run) {
  const {list, error, waste, note} = run.findings;
  const verdict = [
    counted(error, "error", "errors"),
    counted(waste, "case of waste", "cases of waste"),
    counted(note, "note", "notes"),
  ];
  const leftOut = error + waste + note - list.length;
  const items = list.map((each, i) => findingItem(run, each, i === 0 && each.severity !== "note"));
  return card(`findings${run.letter}`,
    [element("h2", runTitle(run, "Findings")), element("span.quiet", verdict.join(", "))],
    list.length === 0 ? element("p.good", "Nothing was found.") : openingInTurn(items, 4),
    leftOut > 0 && element("p.small", `'tofrom check --notes' shows ${grouped(leftOut)} more.`),
    run.findings.notes.map(text => element("p.small", "Note: ", text, ".")));
}
