// @ts-check
// Finds the GPU, downloads the library and builds the monsters, with the progress bar moving.

import { Refusal, showProgress, yieldToBrowser } from "./page.js";
import init, { Loader } from "./pkg/throng_web.js";

/** The share of the bar that is full after the download, and after the monsters. */
const DOWNLOADED = 0.3;
const BUILT = 0.8;

/**
 * @returns {Promise<{ name: string, isSoftware: boolean }>}
 */
export async function findAdapter() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Refusal("This page needs WebGPU", whyNoWebGpu());
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info;
  return {
    name: description || `${vendor} ${architecture}`.trim() || "an unnamed GPU",
    isSoftware: isFallbackAdapter || architecture === "swiftshader",
  };
}

/** @returns {string} */
function whyNoWebGpu() {
  if (!isSecureContext) return "Browsers offer it only to pages from https: addresses or from 127.0.0.1.";
  if (!navigator.gpu) return "This browser has no WebGPU. Try a recent Chrome, Edge, Firefox or Safari.";
  return (
    "This browser has WebGPU, but offers no GPU for it. Turn on hardware acceleration in its settings. " +
    "Chrome on Linux may also need chrome://flags/#enable-unsafe-webgpu and #enable-vulkan."
  );
}

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {Promise<import("./pkg/throng_web.js").Viewer>}
 */
export async function load(canvas) {
  await init({ module_or_path: await download(new URL("pkg/throng_web_bg.wasm", import.meta.url)) });
  const loader = new Loader();
  const names = Loader.names();
  for (const [index, name] of names.entries()) {
    showProgress(`Building the ${name}`, DOWNLOADED + ((BUILT - DOWNLOADED) * index) / names.length);
    await yieldToBrowser();
    loader.add(name);
  }
  showProgress("Compiling shaders", BUILT);
  await yieldToBrowser();
  return loader.finish(canvas);
}

/**
 * @param {URL} url
 * @returns {Promise<Response>} whose body moves the bar as it is read
 */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url.pathname}: the server answered ${response.status}`);
  // A compressed body is longer than its header says, so the share is capped.
  const length = Number(response.headers.get("Content-Length")) || Infinity;
  let received = 0;
  /** @type {TransformStream<Uint8Array, Uint8Array>} */
  const counter = new TransformStream({
    transform(chunk, controller) {
      received += chunk.length;
      showProgress("Downloading", DOWNLOADED * Math.min(received / length, 1));
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), { headers: { "Content-Type": "application/wasm" } });
}
