// @ts-check
// Finds the page's elements, and shows progress and failures.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} called ${id}`);
  return found;
}

/** A failure whose title and advice are written for the visitor. */
export class Refusal extends Error {
  /**
   * @param {string} title
   * @param {string} advice
   */
  constructor(title, advice) {
    super(advice);
    this.title = title;
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Replaces the progress bar and the panel with the reason why the battle cannot go on.
 * @param {unknown} error
 * @returns {void}
 */
export function showFailure(error) {
  const isRefusal = error instanceof Refusal;
  element("failure-title", HTMLElement).textContent = isRefusal ? error.title : "The battle has stopped";
  element("failure-text", HTMLElement).textContent =
    messageOf(error) + (isRefusal ? "" : "\n\nReload the page to start again.");
  element("failure", HTMLElement).hidden = false;
  element("loading", HTMLElement).hidden = true;
  element("panel", HTMLElement).hidden = true;
  if (!isRefusal) console.error(error);
}

/**
 * @param {string} task
 * @param {number} share how much of the loading is done, from 0 to 1
 * @returns {void}
 */
export function showProgress(task, share) {
  element("task", HTMLElement).textContent = task;
  element("progress", HTMLProgressElement).value = share;
}

/**
 * Lets the browser paint before work that blocks it. A hidden tab never paints, so this is a timer.
 * @returns {Promise<void>}
 */
export function yieldToBrowser() {
  return new Promise((resolve) => setTimeout(resolve, 20));
}
