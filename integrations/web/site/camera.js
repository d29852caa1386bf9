// @ts-check
// Steers the camera by mouse, touch and keys, as `throng view` does.

const DEGREES_PER_PIXEL = 0.3;
const ZOOM_PER_PIXEL = 0.0015;
/** Where each key moves the camera: to its right, and forwards. */
const HEADINGS = new Map([
  ["KeyA", [-1, 0]],
  ["KeyD", [1, 0]],
  ["KeyS", [0, -1]],
  ["KeyW", [0, 1]],
]);

export class CameraControls {
  /** Whether the camera has moved since `update`. */
  #hasMoved = false;
  /** @type {Map<number, PointerEvent>} the last event of each pointer that is down */
  #pointers = new Map();
  /** @type {Set<string>} */
  #keys = new Set();
  #canvas;
  #viewer;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./pkg/throng_web.js").Viewer} viewer
   * @param {AbortSignal} signal ends the listening
   */
  constructor(canvas, viewer, signal) {
    this.#canvas = canvas;
    this.#viewer = viewer;
    const options = { signal, passive: false };
    canvas.addEventListener("pointerdown", (event) => this.#press(event), options);
    canvas.addEventListener("pointermove", (event) => this.#drag(event), options);
    canvas.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId), options);
    canvas.addEventListener("wheel", (event) => this.#scroll(event), options);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault(), options);
    addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || this.#keys.add(event.code), options);
    addEventListener("keyup", (event) => this.#keys.delete(event.code), options);
    addEventListener("blur", () => this.#keys.clear(), options);
  }

  /**
   * Applies the keys that are down.
   * @param {number} dt seconds
   * @returns {boolean} whether the camera has moved since the last call
   */
  update(dt) {
    let hasMoved = this.#hasMoved;
    this.#hasMoved = false;
    for (const [key, [right, forward]] of HEADINGS) {
      if (!this.#keys.has(key)) continue;
      this.#viewer.pan(right * dt, forward * dt);
      hasMoved = true;
    }
    return hasMoved;
  }

  /**
   * @param {PointerEvent} event
   * @returns {void}
   */
  #press(event) {
    this.#canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
  }

  /**
   * @param {PointerEvent} event
   * @returns {void}
   */
  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    this.#hasMoved = true;
    const left = last.clientX - event.clientX;
    const down = event.clientY - last.clientY;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) this.#viewer.zoom(gap(event, other) / gap(last, other));
    if (other || event.shiftKey || event.buttons !== 1) {
      // Two fingers each move the camera half of the way.
      const height = Math.max(this.#canvas.clientHeight, 1) * this.#pointers.size;
      this.#viewer.pan(left / height, down / height);
    } else {
      this.#viewer.turn(left * DEGREES_PER_PIXEL, down * DEGREES_PER_PIXEL);
    }
  }

  /**
   * @param {WheelEvent} event
   * @returns {void}
   */
  #scroll(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    this.#viewer.zoom(Math.exp(-pixels * ZOOM_PER_PIXEL));
    this.#hasMoved = true;
  }
}

/**
 * @param {PointerEvent} first
 * @param {PointerEvent} second
 * @returns {number} pixels, at least one
 */
function gap(first, second) {
  return Math.max(Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY), 1);
}
