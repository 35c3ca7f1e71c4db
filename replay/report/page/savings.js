/* global card, duration, element, grouped, openingInTurn, place, runTitle, table, variableLink */
/* exported savingsCard */
"use strict";

function scenarioItem(run, scenario, isOpen) {
  const baseline = run.savings.seconds;
  const more = (count, shown) => count > shown.length &&
    element("p.small", `'tofrom whatif --top 0' shows ${grouped(count - shown.length)} more.`);
  const saved = Object.assign(element("meter"),
    {max: baseline, value: baseline - scenario.seconds});
  saved.title = `saves ${duration(saved.value)} of ${duration(baseline)}`;
  const forbidden = each => [each.read && "read", each.write && "write"].filter(Boolean);
  const item = element("details.item.scenario",
    element("summary", element("b", scenario.name.replaceAll(",", ", ")), saved,
      element("span.number.quiet", duration(scenario.seconds)),
      scenario.fits ?
        element("b.number.good",
          scenario.seconds > 0 && `${(baseline / scenario.seconds).toFixed(2)}\u00d7`) :
        element("b.number.bad", "no room")),
    element("div.stack",
      element("p", scenario.summary[0].toUpperCase(), scenario.summary.slice(1), "."),
      scenario.edits.length > 0 && table(["line", "variable", "what to do"],
        scenario.edits.map(edit =>
          [place(edit.place), variableLink(run, edit.variable), edit.advice])),
      more(scenario.editCount, scenario.edits),
      element("p.small", `It assumes that ${scenario.assumes.join("; and that ")}.`),
      scenario.assumptions.length > 0 && table(["the host must not", "variable", "after", "until"],
        scenario.assumptions.map(each => [
          forbidden(each).join(" or "), variableLink(run, each.variable),
          place(each.from), place(each.until),
        ])),
      more(scenario.assumptionCount, scenario.assumptions)));
  item.open = isOpen;
  return item;
}

function savingsCard(run, data) {
  const {scope, seconds, scenarios, notes} = run.savings;
  const helpful = scenarios.filter(each => each.helps);
  const idle = scenarios.filter(each => !each.helps).map(each => each.name);
  const isBrief = each => each.edits.length + each.assumptions.length <= 6;
  return card(`savings${run.letter}`,
    [
      element("h2", runTitle(run, "Savings")),
      element("span.quiet", `predicted, from ${duration(seconds)}`),
    ],
    scope && element("p.scope", scope),
    run.shortage && element("p.bad", `As recorded, it runs out of memory at ${run.shortage}.`),
    openingInTurn(helpful.map((each, i) => scenarioItem(run, each, i === 0 && isBrief(each))), 6),
    idle.length > 0 && element("p.small", `Less than 1% is saved by ${idle.join(", ")}.`),
    notes.map(text => element("p.small", "Note: ", text, ".")),
    element("p.small", "Accuracy: ", data.accuracy, "."));
}
