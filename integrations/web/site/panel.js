// @ts-check
// The panel's controls. They change the settings, and the frame loop follows.

import { runChecks } from "./checks.js";
import { element } from "./page.js";
import { LARGEST_CROWD } from "./settings.js";

export class Panel {
  #count = element("count", HTMLInputElement);
  #slider = element("count-slider", HTMLInputElement);
  #quality = element("quality", HTMLSelectElement);
  #pause = element("pause", HTMLButtonElement);
  #settings;
  #viewer;

  /**
   * @param {import("./settings.js").Settings} settings
   * @param {import("./pkg/throng_web.js").Viewer} viewer
   */
  constructor(settings, viewer) {
    this.#settings = settings;
    this.#viewer = viewer;
    this.#count.max = String(LARGEST_CROWD);
    this.#slider.max = String(Math.log10(LARGEST_CROWD));
    this.#count.addEventListener("change", () => this.#takeCount());
    this.#slider.addEventListener("input", () => {
      this.#count.valueAsNumber = Math.round(Number((10 ** this.#slider.valueAsNumber).toPrecision(2)));
    });
    this.#slider.addEventListener("change", () => this.#takeCount());
    this.#quality.addEventListener("change", () => (settings.isQuick = this.#quality.value === "quick"));
    this.#pause.addEventListener("click", () => this.#togglePause());
    addEventListener("keydown", (event) => {
      if (event.code === "Space" && !event.repeat && event.target === document.body) this.#togglePause();
    });
    const check = element("check", HTMLButtonElement);
    check.addEventListener("click", async () => {
      check.disabled = true;
      await runChecks(viewer);
      check.disabled = false;
    });
    this.showSettings();
  }

  /** @returns {void} */
  showSettings() {
    const { count, isQuick, isPaused } = this.#settings;
    this.#count.valueAsNumber = count;
    this.#slider.valueAsNumber = Math.log10(count);
    this.#quality.value = isQuick ? "quick" : "fine";
    this.#pause.textContent = isPaused ? "Play" : "Pause";
  }

  /** @returns {void} */
  showPopulation() {
    const { characters, posed } = this.#viewer;
    const noun = characters === 1 ? "character" : "characters";
    element("population", HTMLElement).textContent = `${characters} ${noun}, ${posed} posed`;
  }

  /**
   * Shows a problem that the battle carries on after, or with "" takes it away.
   * @param {string} text
   * @returns {void}
   */
  showProblem(text) {
    const problem = element("problem", HTMLElement);
    problem.textContent = text;
    problem.hidden = text === "";
  }

  /** @returns {void} */
  #takeCount() {
    if (!this.#count.reportValidity()) return;
    this.#settings.count = this.#count.valueAsNumber;
    this.showProblem("");
    this.showSettings();
  }

  /** @returns {void} */
  #togglePause() {
    this.#settings.isPaused = !this.#settings.isPaused;
    this.showSettings();
  }
}
