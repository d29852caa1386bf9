// @ts-check
// Starts `scripts/web` and a headless Chromium, and opens the page in it.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

/** WebGPU on SwiftShader, so that every machine gives the same pictures and none needs a GPU. */
const FLAGS = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--disable-quic",
  "--disable-sync",
];
const SCREENSHOTS = fileURLToPath(new URL("../target/screenshots", import.meta.url));

/** @returns {Promise<{ address: string, stop: () => void }>} */
export async function serve() {
  const script = fileURLToPath(new URL("../../../scripts/web", import.meta.url));
  const server = spawn(script, ["--port", "0"], { stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  server.stderr.on("data", (text) => (log += text));
  for await (const line of createInterface(server.stdout)) {
    const address = line.match(/http:\/\/127\.0\.0\.1:\d+\//)?.[0];
    if (address) return { address, stop: () => server.kill() };
  }
  throw new Error(`scripts/web did not serve the page:\n${log}`);
}

/** @returns {Promise<import("playwright-core").Browser>} */
export function launch() {
  const name = process.env.CHROMIUM ?? "chromium";
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: FLAGS });
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} address
 * @param {string | (() => void)} [setUp] runs in the page before its own scripts
 * @returns {Promise<{ page: import("playwright-core").Page, complaints: string[] }>} `complaints` gathers
 *   exceptions, and the console's errors and warnings. WebGPU's errors come as warnings.
 */
export async function open(browser, address, setUp = () => {}) {
  const page = await browser.newPage({ viewport: { width: 960, height: 540 } });
  page.setDefaultTimeout(300_000);
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await page.addInitScript(setUp);
  await page.goto(address);
  return { page, complaints };
}

/**
 * Waits until a paused page has drawn all that was asked of it.
 * @param {import("playwright-core").Page} page
 * @returns {Promise<void>}
 */
export async function settle(page) {
  await page.evaluate(async () => {
    // An input may come just after one frame's callbacks have been chosen.
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
  await page.locator("#battle[aria-busy=false], #failure:visible").first().waitFor();
  if (await page.isVisible("#failure")) throw new Error(await page.innerText("#failure"));
}

/**
 * Takes a screenshot, and keeps it in `target/screenshots` to be looked at.
 * @param {import("playwright-core").Page} page
 * @param {string} name
 * @returns {Promise<PNG>}
 */
export async function screenshot(page, name) {
  mkdirSync(SCREENSHOTS, { recursive: true });
  return PNG.sync.read(await page.screenshot({ path: `${SCREENSHOTS}/${name}.png` }));
}
