// What all charts share: the page's colours, and rows that line up with a column of text.
/* global Chart, colour, element */
/* exported chartIn, column, faded, rowAxis, rowsPlot, ROW, styleCharts */
"use strict";

/** Pixels. */
const ROW = 22;

function styleCharts() {
  const {defaults} = Chart;
  document.documentElement.style.setProperty("--row", `${ROW}px`);
  defaults.animation = false;
  defaults.maintainAspectRatio = false;
  defaults.layout.autoPadding = false;
  defaults.color = colour("quiet");
  defaults.borderColor = colour("rule");
  defaults.font.family = getComputedStyle(document.body).fontFamily;
  defaults.font.size = 11;
  defaults.plugins.legend.display = false;
  Object.assign(defaults.plugins.tooltip, {
    displayColors: false,
    backgroundColor: colour("text"),
    titleColor: colour("card"),
    bodyColor: colour("card"),
  });
}

/** Opaque, so that bars which touch show no seam. */
function faded(name, strength) {
  const {color} = Chart.helpers;
  return color(colour(name)).mix(color(colour("card")), strength).rgbString();
}

function column(heading, cells) {
  return element("div.column", element("div.head", heading), cells);
}

/** With room for a heading or an axis above the rows. */
function rowsPlot(rows) {
  const plot = element("div.plot");
  plot.style.height = `${(rows + 1) * ROW}px`;
  return plot;
}

function rowAxis(rows) {
  return {type: "linear", display: false, reverse: true, offset: false, min: -0.5, max: rows - 0.5};
}

/** `plot` must be in the page, to give the chart its size. */
function chartIn(plot, description, config) {
  const canvas = plot.appendChild(element("canvas"));
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  return new Chart(canvas, config);
}
