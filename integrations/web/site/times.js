// @ts-check
// The table of stage times, and the frame rate.

import { element } from "./page.js";

/** Milliseconds between refreshes. A browser's clock is coarse, so each figure is a mean. */
const REFRESH = 500;

export class StageTimes {
  /** @type {Map<string, { cell: HTMLElement, sum: number, count: number }>} */
  #stages = new Map();
  #frames = 0;
  #since = performance.now();

  /**
   * @param {string} name
   * @param {number} milliseconds
   * @returns {void}
   */
  record(name, milliseconds) {
    let stage = this.#stages.get(name);
    if (!stage) {
      const row = element("times", HTMLTableSectionElement).insertRow();
      row.appendChild(document.createElement("th")).textContent = name;
      stage = { cell: row.insertCell(), sum: 0, count: 0 };
      this.#stages.set(name, stage);
    }
    stage.sum += milliseconds;
    stage.count += 1;
  }

  /**
   * Counts a frame if one was drawn, and refreshes the figures if that is due.
   * @param {boolean} wasDrawn
   * @param {boolean} isPaused
   * @returns {void}
   */
  update(wasDrawn, isPaused) {
    this.#frames += Number(wasDrawn);
    const elapsed = performance.now() - this.#since;
    if (elapsed < REFRESH || !(wasDrawn || isPaused)) return;
    const rate = (1000 * this.#frames) / elapsed;
    element("rate", HTMLElement).textContent = isPaused ? "paused" : `${rate.toFixed(rate < 10 ? 1 : 0)} frames/s`;
    for (const stage of this.#stages.values()) {
      if (stage.count > 0) stage.cell.textContent = `${(stage.sum / stage.count).toFixed(2)} ms`;
      stage.sum = stage.count = 0;
    }
    this.#frames = 0;
    this.#since += elapsed;
  }
}
