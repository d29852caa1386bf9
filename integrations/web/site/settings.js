// @ts-check
// The settings that the page's address gives.

import { Refusal } from "./page.js";

export const LARGEST_CROWD = 100_000;

/**
 * @typedef {object} Settings
 * @property {number} count
 * @property {number} seed
 * @property {boolean} isQuick
 * @property {boolean} isPaused
 */

/**
 * @param {URLSearchParams} query
 * @param {boolean} isSoftware whether the adapter runs on the CPU, which lowers the defaults
 * @returns {Settings}
 */
export function readSettings(query, isSoftware) {
  const quality = query.get("quality") ?? (isSoftware ? "quick" : "fine");
  if (quality !== "fine" && quality !== "quick") throw mistake("quality", quality, "fine or quick");
  return {
    count: wholeNumber(query, "count", 1, LARGEST_CROWD) ?? (isSoftware ? 100 : 3000),
    seed: wholeNumber(query, "seed", 0, 2 ** 32 - 1) ?? 0,
    isQuick: quality === "quick",
    isPaused: query.has("paused"),
  };
}

/**
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {number} least
 * @param {number} most
 * @returns {number | undefined}
 */
function wholeNumber(query, name, least, most) {
  const text = query.get(name);
  if (text === null) return undefined;
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (value >= least && value <= most) return value;
  throw mistake(name, text, `a whole number from ${least} to ${most}`);
}

/**
 * @param {string} name
 * @param {string} found
 * @param {string} expected
 * @returns {Refusal}
 */
function mistake(name, found, expected) {
  return new Refusal("The address has a mistake", `“${name}” must be ${expected}, not “${found}”.`);
}
