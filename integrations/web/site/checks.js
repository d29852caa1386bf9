// @ts-check
// The Check button: holds this browser's poses to the CPU evaluators', and its replay to a native one.

import { element, messageOf, yieldToBrowser } from "./page.js";
import { nativeReplayHash, replayHash } from "./pkg/throng_web.js";

/** The most that a pose may differ by, as a share of the model's diagonal. */
const TOLERANCE = 1e-4;

/** @typedef {{ passed: boolean, text: string }} Verdict */

/**
 * @param {import("./pkg/throng_web.js").Viewer} viewer
 * @returns {Promise<void>}
 */
export async function runChecks(viewer) {
  const list = element("checks", HTMLElement);
  list.replaceChildren();
  /** @type {[string, () => Promise<Verdict>][]} */
  const checks = [
    ["Palettes", () => comparePoses(viewer.checkPalettes())],
    ["Skinned vertices", () => comparePoses(viewer.checkVertices())],
    ["Replay", compareReplay],
  ];
  for (const [name, check] of checks) {
    const item = list.appendChild(document.createElement("li"));
    item.textContent = `${name}: checking…`;
    await yieldToBrowser();
    /** @type {Verdict} */
    let verdict;
    try {
      verdict = await check();
    } catch (error) {
      verdict = { passed: false, text: messageOf(error) };
    }
    item.className = verdict.passed ? "passed" : "failed";
    item.textContent = `${name} ${item.className}: ${verdict.text}`;
  }
}

/**
 * @param {import("./pkg/throng_web.js").PoseCheck} check
 * @returns {Promise<Verdict>}
 */
async function comparePoses(check) {
  try {
    if (check.characters === 0) return { passed: false, text: "nobody is in view" };
    let deviation;
    while ((deviation = check.deviation()) === undefined) await yieldToBrowser();
    const text = `${check.characters} characters differ by ${deviation.toExponential(1)} of their size`;
    return { passed: deviation <= TOLERANCE, text };
  } finally {
    check.free();
  }
}

/** @returns {Promise<Verdict>} */
async function compareReplay() {
  const found = replayHash();
  const expected = nativeReplayHash();
  return { passed: found === expected, text: `hash ${found} here, ${expected} on x86-64` };
}
