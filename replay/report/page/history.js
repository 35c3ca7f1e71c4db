// A variable's name, which opens what `explain` says of it.
/* global button, element */
/* exported showHistory, variableLink */
"use strict";

function showHistory(run, name) {
  const dialog = document.getElementById("history");
  const styled = line => {
    const tag = /^ +\d+ \| /.test(line) ? "span.quiet" : /^ {0,2}\S/.test(line) ? "b" : "span";
    return element(tag, line + "\n");
  };
  const title = element("h2", "The history of ", element("code", name),
    run.letter && ` in ${run.letter}`);
  title.id = "history-title";
  dialog.replaceChildren(element("div.stack",
    element("div.heading", title, button("button.plain.end", "Close", () => dialog.close())),
    element("pre", run.histories.get(name).split("\n").map(styled))));
  dialog.onclick = event => event.target === dialog && dialog.close();
  dialog.showModal();
}

function variableLink(run, name, unnamed = "(unnamed)") {
  if (!run.histories.has(name)) return element(name ? "code" : "span.quiet", name || unnamed);
  return button("button.variable", name, event => {
    event.preventDefault();
    showHistory(run, name);
  }, `The history of ${name}`);
}
