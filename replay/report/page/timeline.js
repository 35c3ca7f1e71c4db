/* global button, card, counted, duration, element, Lanes, legend, TRACK_LABELS, Zoom */
/* exported TimelineCard */
"use strict";

/** One run's part of the card: the process that is chosen, and how exact its picture is. */
class RunTimeline {
  constructor(run, zoom, onChoice) {
    Object.assign(this, {run, zoom, rows: element("div.rows.timeline"), foot: element("div")});
    const choice = element("select", run.timelines.map(each =>
      element("option", each.name, each.rank && each.rank === run.slowest && ", the slowest")));
    choice.setAttribute("aria-label", "Process");
    choice.selectedIndex = Math.max(run.timelines.findIndex(each => each.rank === run.slowest), 0);
    choice.onchange = () => {
      this.draw();
      onChoice();
    };
    this.choice = choice;
    const hasChoice = run.timelines.length > 1;
    this.element = element("div.stack",
      (run.letter || hasChoice) && element("div.heading",
        run.letter && element("h3", `${run.letter}: ${run.name}`), hasChoice && choice),
      run.timelinesScope && element("p.scope", run.timelinesScope), this.rows, this.foot);
  }

  draw(count = 14) {
    if (this.lanes) this.lanes.charts.forEach(chart => chart.destroy());
    this.process = this.run.timelines[this.choice.selectedIndex];
    this.lanes = new Lanes(this.run, this.process, this.zoom);
    this.lanes.draw(this.rows, count);
    const {predicted, resolution, slowed} = this.process;
    const hidden = this.lanes.rows.length - count;
    const showAll = () => {
      this.draw(Infinity);
      this.lanes.update();
    };
    this.foot.replaceChildren(element("div.heading",
      hidden > 0 &&
        button("button.plain", `Show ${counted(hidden, "more row", "more rows")}`, showAll),
      resolution > 0 && button("button.plain", "Go to single calls", () => this.showSample()),
      resolution > 0 && element("span.small",
        `What lies within ${duration(resolution / 1e6)} is summed, except in ` +
        `${this.process.samples.length} samples. --format perfetto has every call.`),
      predicted && element("span.small", "The trace has no times, so these are predicted."),
      slowed && element("span.small", "These times include what 'record --contents' took.")));
  }

  /** The nearest to the middle of the view. */
  showSample() {
    const distance = ([begin, end]) => Math.abs(begin + end - this.zoom.begin - this.zoom.end);
    this.zoom.show(...this.process.samples.reduce((a, b) => distance(b) < distance(a) ? b : a));
  }
}

class TimelineCard {
  constructor(runs) {
    const zoom = this.zoom = new Zoom(() => this.update());
    this.parts = runs.filter(run => run.timelines.length > 0)
      .map(run => new RunTimeline(run, zoom, () => this.fit()));
    this.period = element("output.quiet");
    const isUsed = kind => runs.some(run => run.timelines.some(process =>
      process.lanes.some(lane => lane.tracks[kind].length > 0)));
    const controls = element("div.buttons",
      button("button", "\u2190", () => zoom.move(-zoom.width / 2), "Earlier"),
      button("button", "\u2192", () => zoom.move(zoom.width / 2), "Later"),
      button("button", "+", () => zoom.scale(1 / 3), "Zoom in"),
      button("button", "\u2212", () => zoom.scale(3), "Zoom out"),
      button("button", "All", () => zoom.reset(), "The whole run"));
    this.element = this.parts.length === 0 ?
      card("timeline", element("h2", "Timeline"), element("p.quiet", "Nothing was mapped.")) :
      card("timeline",
        [
          element("h2", "Timeline"), this.period,
          element("div.end", legend(Object.entries(TRACK_LABELS).filter(([kind]) => isUsed(kind)))),
          controls,
        ],
        this.parts.map(part => part.element),
        element("p.small", "Drag to zoom, or hold Ctrl and scroll. Drag with Shift to move. " +
          "Click a variable for its history."));
  }

  draw() {
    for (const part of this.parts) part.draw();
    this.fit();
  }

  /** Keeps a view that the reader has chosen. */
  fit() {
    const {zoom} = this;
    const isWhole = zoom.width >= zoom.limit;
    zoom.limit = Math.max(...this.parts.map(part => part.process.end), 1);
    if (isWhole) zoom.reset();
    else zoom.move(0);
  }

  update() {
    const {begin, end, width} = this.zoom;
    const [from, to] = [begin, end].map(us => duration(us / 1e6, width / 1e8));
    const isRecorded = this.parts.every(part => !part.process.predicted);
    this.period.textContent = `${from} to ${to}${isRecorded ? ", as recorded" : ""}`;
    for (const part of this.parts) part.lanes.update();
  }
}
