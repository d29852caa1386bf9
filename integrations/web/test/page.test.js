// Drives the page as a visitor would. Loading it is the slow part, so the first suite shares one
// page, and its tests run in order.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch, open, screenshot, serve, settle } from "./browser.js";

/** The part of the picture to the right of the panel. */
const LEFT = 300;
const isSky = (r, g, b) => b > g && g > r && r > 120;
const isGrass = (r, g, b) => g > b + 15 && g >= r;
const isArmour = (r, g, b) => b > r + 40 && b > g + 20 && r < 120;

let server, browser;
before(async () => {
  server = await serve();
  browser = await launch();
});
after(async () => {
  server?.stop();
  await browser?.close();
});

/** The share of the pixels between two heights, from 0 at the top to 1, that `matches` accepts. */
function share({ width, height, data }, [top, bottom], matches) {
  let [found, all] = [0, 0];
  for (let y = Math.round(top * height); y < bottom * height; y++) {
    for (let x = LEFT; x < width; x++, all++) {
      const at = 4 * (y * width + x);
      found += Number(matches(data[at], data[at + 1], data[at + 2], at));
    }
  }
  return found / all;
}

function changed(before, after) {
  return share(before, [0, 1], (r, g, b, at) => Math.abs(g - after.data[at + 1]) > 8);
}

async function setCount(page, count) {
  await page.fill("#count", String(count));
  await page.press("#count", "Enter");
}

/** Presses Check, and gives each line of the result. */
async function check(page) {
  await page.click("#check");
  await page.waitForSelector("#check:enabled");
  const lines = await page.locator("#checks li").allInnerTexts();
  console.log(lines.join("\n"));
  return lines;
}

function assertPosesAgree(line, name, characters) {
  const [, count, deviation] = line.match(`^${name} passed: (\\d+) characters differ by (\\S+) of`) ?? assert.fail(line);
  // Two evaluators never round alike, so a difference of nothing would mean that nothing was compared.
  assert.ok(Number(count) >= characters && Number(deviation) > 0 && Number(deviation) < 1e-4, line);
}

async function failureOf(page) {
  await page.waitForSelector("#failure");
  assert.ok(!(await page.isVisible("#loading")) && !(await page.isVisible("#panel")));
  return page.innerText("#failure");
}

describe("the battle", () => {
  let page, complaints, first;
  before(async () => {
    ({ page, complaints } = await open(browser, `${server.address}?count=100&paused`, () => {
      window.bar = [];
      new MutationObserver(() => {
        const progress = document.getElementById("progress");
        if (progress.checkVisibility()) window.bar.push(progress.value);
      }).observe(document, { subtree: true, attributeFilter: ["value"] });
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (descriptor) {
        return (window.device = await requestDevice.call(this, descriptor));
      };
    }));
    await page.getByText("Compiling shaders").waitFor();
    await screenshot(page, "loading");
    await settle(page);
  });
  after(() => page?.close());

  test("a progress bar fills while it loads, and then goes", async () => {
    const bar = await page.evaluate(() => window.bar);
    assert.deepEqual(bar, bar.toSorted((a, b) => a - b));
    assert.ok(new Set(bar).size >= 7 && bar.at(-1) > 0.7, String(bar));
    assert.ok(!(await page.isVisible("#loading")));
  });

  test("the picture has sky at the top, and the blue legion on grass below", async () => {
    first = await screenshot(page, "battle");
    const [sky, grass, armour] = [
      share(first, [0, 0.03], isSky),
      share(first, [0.4, 1], isGrass),
      share(first, [0.4, 1], isArmour),
    ];
    assert.ok(sky > 0.9 && grass > 0.5 && armour > 0.01, String([sky, grass, armour]));
    assert.match(await page.innerText("#population"), /^100 characters, [1-9]\d* posed/);
  });

  test("playing moves the characters and times every stage", async () => {
    // However many frames this machine needs for the GPU's times, the battle goes on for a quarter of a second.
    await page.evaluate(async () => {
      const { Viewer } = await import("./pkg/throng_web.js");
      const { advance } = Viewer.prototype;
      let left = 0.25;
      Viewer.prototype.advance = function (dt, times) {
        const step = Math.min(dt, left);
        left -= step;
        return advance.call(this, step, times);
      };
    });
    await page.keyboard.press("Space");
    await page.waitForFunction(() => /GPU draw\s+[\d.]+ ms/.test(document.getElementById("times").innerText));
    await page.getByText("frames/s").waitFor();
    await page.click("#pause");
    await settle(page);
    const moved = changed(first, await screenshot(page, "played"));
    assert.ok(moved > 0.005 && moved < 0.3, String(moved));
    const rows = await page.locator("#times tr").allInnerTexts();
    for (const stage of ["Game", "Update", "Write frame", "Evaluate", "Encode draws", "GPU pose"]) {
      assert.ok(rows.some((row) => row.startsWith(stage) && /\d ms$/.test(row)), `${stage} in ${rows}`);
    }
  });

  test("read-back poses match the CPU evaluators', and the replay's hash is the native one", async () => {
    const [palettes, vertices, replay] = await check(page);
    assertPosesAgree(palettes, "Palettes", 50);
    assertPosesAgree(vertices, "Skinned vertices", 50);
    assert.match(replay, /^Replay passed: hash (\d+) here, \1 on x86-64$/);
  });

  test("dragging, scrolling and keys each move the camera", async () => {
    const drag = async (button) => {
      await page.mouse.move(600, 300);
      await page.mouse.down({ button });
      await page.mouse.move(700, 330);
      await page.mouse.up({ button });
    };
    const hold = async (key) => {
      await page.keyboard.down(key);
      await page.waitForSelector("#battle[aria-busy=true]");
      await page.waitForTimeout(500);
      await page.keyboard.up(key);
    };
    const moves = {
      turned: () => drag("left"),
      panned: () => drag("right"),
      zoomed: () => page.mouse.wheel(0, 300),
      walked: () => hold("d"),
    };
    let last = await screenshot(page, "played");
    for (const [name, move] of Object.entries(moves)) {
      await move();
      await settle(page);
      const picture = await screenshot(page, name);
      assert.ok(changed(last, picture) > 0.1, `${name}: ${changed(last, picture)}`);
      last = picture;
    }
  });

  test("the crowd's size can be set, but not to a bad number", async () => {
    for (const count of [0, 100_001, 2.5]) await setCount(page, count);
    await settle(page);
    assert.match(await page.innerText("#population"), /^100 characters/);
    await page.locator("#count-slider").fill("0");
    await settle(page);
    assert.match(await page.innerText("#population"), /^1 character,/);
    const armour = share(await screenshot(page, "alone"), [0.4, 1], isArmour);
    assert.ok(armour < 0.005, String(armour));
  });

  test("the fine quality draws at a new size", async () => {
    await page.setViewportSize({ width: 640, height: 400 });
    await page.selectOption("#quality", "fine");
    await settle(page);
    assert.deepEqual(await page.$eval("#battle", (canvas) => [canvas.width, canvas.height]), [640, 400]);
    assert.ok(share(await screenshot(page, "fine"), [0.4, 1], isGrass) > 0.5);
  });

  test("nothing so far has put an error or a warning on the console", async () => {
    assert.deepEqual(complaints, []);
    assert.ok(!(await page.isVisible("#problem")));
  });

  test("after the GPU runs out of memory, a smaller crowd is posed correctly", async () => {
    // SwiftShader does not run out, so this fails one buffer as the standard says that a browser does.
    await page.evaluate(() => {
      const { device } = window;
      device.createBuffer = (descriptor) => {
        if (descriptor.label !== "throng palettes") return GPUDevice.prototype.createBuffer.call(device, descriptor);
        delete device.createBuffer;
        device.pushErrorScope("validation");
        const invalid = device.createBuffer({ ...descriptor, usage: 0 });
        device.popErrorScope();
        device.popErrorScope = () => {
          delete device.popErrorScope;
          return device.popErrorScope().then(() => new GPUOutOfMemoryError("no room"));
        };
        return invalid;
      };
    });
    await setCount(page, 400);
    await page.getByText("ran out of memory").waitFor();
    await settle(page);
    assert.match(await page.innerText("#population"), /^200 characters/);
    assertPosesAgree((await check(page))[0], "Palettes", 100);
  });

  test("a lost device is reported", async () => {
    await page.evaluate(() => window.device.destroy());
    await page.click("#pause");
    assert.match(await failureOf(page), /the device is lost/);
  });
});

describe("what stops the battle is explained", () => {
  async function failure(query, setUp, name) {
    const { page, complaints } = await open(browser, server.address + query, setUp);
    const text = await failureOf(page);
    if (name) await screenshot(page, name);
    await page.close();
    return { text, complaints };
  }

  /** A script that spoils each shader with `words` in it. */
  const spoilShaders = (words) => `{
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function (descriptor) {
      const flaw = descriptor.code.includes("${words}") ? "const flaw = missing;" : "";
      return createShaderModule.call(this, { ...descriptor, code: descriptor.code + flaw });
    };
  }`;

  test("a browser with no WebGPU", async () => {
    const { text, complaints } = await failure("", () => delete Navigator.prototype.gpu, "no-webgpu");
    assert.match(text, /This page needs WebGPU\s+This browser has no WebGPU/);
    assert.deepEqual(complaints, []);
  });

  test("a browser with no adapter", async () => {
    const { text, complaints } = await failure("", () => (GPU.prototype.requestAdapter = async () => null));
    assert.match(text, /This page needs WebGPU[^]*offers no GPU/);
    assert.deepEqual(complaints, []);
  });

  test("a mistake in the address, which stays text", async () => {
    const { text } = await failure("?count=<b>9</b>");
    assert.match(text, /“count” must be a whole number from 1 to 100000, not “<b>9<\/b>”/);
  });

  test("a kernel that does not compile, with the browser's reason", async () => {
    const { text } = await failure("?count=1&paused", spoilShaders("ScratchJoint"), "bad-kernel");
    assert.match(text, /the kernel does not compile: [^]*'missing'/);
  });

  test("a renderer's shader that does not compile", async () => {
    const { text } = await failure("?count=1&paused", spoilShaders("@fragment"));
    assert.match(text, /the device refuses [^]*'missing'/);
  });
});
