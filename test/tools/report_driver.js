// Uses a report as its reader would, and logs what it then sees for report_test.cpp to judge.
/* global Chart */
"use strict";

addEventListener("load", () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const press = (selector, label) => all(selector).find(each => each.textContent === label).click();
  const canvas = document.querySelector("#timeline canvas");
  const chart = Chart.getChart(canvas);
  const view = () => [chart.scales.x.min, chart.scales.x.max];
  const point = (type, us, y) => {
    const {left, top} = canvas.getBoundingClientRect();
    canvas.dispatchEvent(new PointerEvent(type,
      {bubbles: true, clientX: left + chart.scales.x.getPixelForValue(us), clientY: top + y}));
  };
  const kernels = () => chart.data.datasets.flatMap(dataset => dataset.data)
    .filter(each => each.kind === "kernels").map(each => each.x);
  const history = () => {
    const dialog = document.querySelector("dialog[open]");
    dialog.close();
    return dialog.textContent;
  };
  const seen = {whole: view(), kernels: kernels()};

  point("pointerdown", 250, 30);
  point("pointermove", 450, 30);
  point("pointerup", 450, 30);
  Object.assign(seen, {dragged: view(), kernelsInView: kernels()});
  press("#timeline button", "+");
  seen.closer = view();
  press("#timeline button", "All");
  seen.reset = view();

  press("#findings button.variable, #findingsA button.variable", "table");
  seen.history = history();
  seen.histories = all("#timeline button.variable").map(name => {
    const y = name.getBoundingClientRect().top + 5 - canvas.getBoundingClientRect().top;
    if (y > chart.height) return "";
    point("pointerdown", 500, y);
    point("pointerup", 500, y);
    return history();
  });
  for (const by of ["variable", "cause", "line"]) {
    press("#costs button", by);
    seen[by] = document.querySelector("#costs .rows").textContent;
  }
  seen.text = document.querySelector("main").textContent;
  seen.sections = all("section[id]").map(section => section.id);
  seen.scripts = all("script").length;
  seen.images = all("img").length;
  seen.requests = performance.getEntriesByType("resource").length;
  console.log(`SEEN ${JSON.stringify(seen)} END`);
});
