// @ts-check
// Loads the battle, and runs its frame loop.

import { CameraControls } from "./camera.js";
import { findAdapter, load } from "./loading.js";
import { element, showFailure } from "./page.js";
import { Panel } from "./panel.js";
import { readSettings } from "./settings.js";
import { StageTimes } from "./times.js";

/** A slower frame than this, in seconds, slows the battle down instead of making it jump. */
const LONGEST_FRAME = 0.25;
/** More would only delay the answer to input. */
const MOST_FRAMES_IN_FLIGHT = 2;

const canvas = element("battle", HTMLCanvasElement);
const running = new AbortController();

/** @returns {Promise<void>} */
async function main() {
  const adapter = await findAdapter();
  element("adapter", HTMLElement).textContent = adapter.name + (adapter.isSoftware ? ", in software" : "");
  const settings = readSettings(new URLSearchParams(location.search), adapter.isSoftware);
  await play(await load(canvas), settings);
}

/**
 * Plays until something fails. While paused it draws only when the picture would change.
 * @param {import("./pkg/throng_web.js").Viewer} viewer
 * @param {import("./settings.js").Settings} settings
 * @returns {Promise<never>}
 */
async function play(viewer, settings) {
  const camera = new CameraControls(canvas, viewer, running.signal);
  const panel = new Panel(settings, viewer);
  const times = new StageTimes();
  let count = 0;
  /** The size, quality and crowd of the last picture. */
  let drawn = "";
  let last = performance.now();
  for (let frames = 0; ; ) {
    await new Promise(requestAnimationFrame);
    // The first picture waits for the shaders, so the progress bar stays until it is finished.
    if (viewer.framesInFlight >= (frames === 1 ? 1 : MOST_FRAMES_IN_FLIGHT)) continue;
    if (frames === 1) {
      element("loading", HTMLElement).hidden = true;
      element("panel", HTMLElement).hidden = false;
    }
    const now = performance.now();
    const dt = Math.min((now - last) / 1000, LONGEST_FRAME);
    last = now;

    const isNew = count !== settings.count;
    count = settings.count;
    if (isNew) viewer.restart(count, settings.seed);
    if (isNew || !settings.isPaused) viewer.advance(isNew ? 0 : dt, times);
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    const wanted = [width, height, settings.isQuick, count].join();
    const isDue = camera.update(dt) || !settings.isPaused || wanted !== drawn;
    if (isDue) {
      viewer.isQuick = settings.isQuick;
      if (viewer.draw(width, height, times)) {
        drawn = wanted;
        frames += 1;
        panel.showPopulation();
      } else {
        shrink(settings);
        panel.showSettings();
        panel.showProblem("The GPU ran out of memory, so the crowd is halved and the quality is quick.");
      }
    }
    const error = viewer.takeGpuError();
    if (error) {
      if (element("problem", HTMLElement).hidden) panel.showProblem(error);
      // If the library knows the cause, the next picture reports it.
      drawn = "";
    }
    times.update(isDue, settings.isPaused);
    canvas.ariaBusy = String(isDue || viewer.framesInFlight > 0);
  }
}

/**
 * Asks less of the GPU's memory.
 * @param {import("./settings.js").Settings} settings
 * @returns {void}
 */
function shrink(settings) {
  if (settings.count === 1) throw new Error("the GPU is out of memory");
  settings.count = Math.ceil(settings.count / 2);
  settings.isQuick = true;
}

main().catch((error) => {
  running.abort();
  showFailure(error);
});
