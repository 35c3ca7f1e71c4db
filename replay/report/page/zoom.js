/* global element */
/* exported Zoom */
"use strict";

/** The period in view, in microseconds, which all timelines share. */
class Zoom {
  constructor(onChange) {
    this.onChange = onChange;
    this.begin = 0;
    this.end = this.limit = 1;
  }

  get width() {
    return this.end - this.begin;
  }

  show(begin, end) {
    const width = Math.min(Math.max(end - begin, 2), this.limit);
    this.begin = Math.min(Math.max((begin + end - width) / 2, 0), this.limit - width);
    this.end = this.begin + width;
    this.onChange();
  }

  reset() {
    this.show(0, this.limit);
  }

  /** `fixed` is the moment that stays where it is. */
  scale(factor, fixed = this.begin + this.width / 2) {
    this.show(fixed - (fixed - this.begin) * factor, fixed + (this.end - fixed) * factor);
  }

  move(us) {
    this.show(this.begin + us, this.end + us);
  }

  /** Lets the mouse zoom on a chart. A press that does not move goes to `onClick`. */
  control(chart, onClick) {
    const plot = chart.canvas.parentNode;
    const pixelOf = event => event.clientX - plot.getBoundingClientRect().left;
    const timeAt = pixel => chart.scales.x.getValueForPixel(pixel);
    const selection = element("div.selection");
    let start = null;
    let grabbed = null;
    plot.onpointerdown = event => {
      if (event.button !== 0) return;
      start = pixelOf(event);
      grabbed = event.shiftKey ? timeAt(start) : null;
      if (event.isTrusted) plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = event => {
      if (start === null) return;
      const pixel = Math.min(Math.max(pixelOf(event), 0), plot.clientWidth);
      if (grabbed !== null) return this.move(grabbed - timeAt(pixel));
      selection.style.left = `${Math.min(start, pixel)}px`;
      selection.style.width = `${Math.abs(pixel - start)}px`;
      plot.append(selection);
    };
    plot.onpointercancel = () => {
      start = null;
      selection.remove();
    };
    plot.onpointerup = event => {
      const from = start;
      const to = pixelOf(event);
      plot.onpointercancel();
      if (from === null || grabbed !== null) return;
      if (Math.abs(to - from) < 4) return onClick(event);
      this.show(Math.max(timeAt(Math.min(from, to)), this.begin),
        Math.min(timeAt(Math.max(from, to)), this.end));
    };
    // The wheel by itself is left to scroll the page.
    plot.addEventListener("wheel", event => {
      const zooms = event.ctrlKey || event.metaKey;
      if (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      if (!zooms) return this.move(event.deltaX * this.width / chart.width);
      this.scale(1.01 ** Math.min(Math.max(event.deltaY, -40), 40), timeAt(pixelOf(event)));
    }, {passive: false});
  }
}
