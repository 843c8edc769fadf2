// Showing an image for a set time, switched on the display's frames.
// A change made in one frame's callback is on the screen by the next frame's timestamp.

import { sleep } from "../shared/dom.js";

const BLANK_MS = 500;

/** @returns {Promise<number>} */
function nextFrame() {
  return new Promise(requestAnimationFrame);
}

/** The pause before an image. It starts again if the page is hidden. Gives a frame's length. */
export async function blank() {
  let gaps = [];
  for (let start = await nextFrame(), last = start; last - start < BLANK_MS; ) {
    const now = await nextFrame();
    gaps.push(now - last);
    last = now;
    if (document.hidden || document.querySelector("dialog[open]") || gaps[gaps.length - 1] > 2000) {
      await sleep(100);
      start = last = await nextFrame();
      gaps = [];
    }
  }
  return gaps.sort((a, b) => a - b)[gaps.length >> 1];
}

export class Exposure {
  onset = 0;
  visibleMs = 0;
  #image;
  #targetMs;
  #frameMs;
  #onEnd;
  /** @type {number | null} */
  #since = null;
  #stopping = false;
  #done = Promise.resolve();

  /**
   * @param {HTMLImageElement} image
   * @param {number} targetMs 0 for until it is stopped.
   * @param {number} frameMs
   * @param {() => void} onEnd
   */
  constructor(image, targetMs, frameMs, onEnd) {
    this.#image = image;
    this.#targetMs = targetMs;
    this.#frameMs = frameMs;
    this.#onEnd = onEnd;
  }

  /** Resolves at the onset. */
  async start() {
    await nextFrame();
    this.#image.classList.add("shown");
    this.onset = this.#since = await nextFrame();
    this.#done = this.#run();
  }

  /** The image can no longer be seen. A timed one is not shown again. */
  interrupt() {
    this.#count(performance.now());
    if (!this.#targetMs) return;
    this.#stopping = true;
    this.#image.classList.remove("shown");
  }

  stop() {
    this.#stopping = true;
    return this.#done;
  }

  async #run() {
    // Hide it in the frame whose successor comes nearest to the target.
    const last = this.#targetMs ? this.onset + this.#targetMs - 1.5 * this.#frameMs : Infinity;
    for (let now = this.onset; now < last && !this.#stopping; ) {
      now = await nextFrame();
      const covered = document.hidden || document.querySelector("dialog[open]");
      if (!this.#targetMs && !covered) this.#since ??= now;
    }
    this.#image.classList.remove("shown");
    this.#count(await nextFrame());
    this.#onEnd();
  }

  /** @param {number} now */
  #count(now) {
    if (this.#since !== null) this.visibleMs += Math.max(now - this.#since, 0);
    this.#since = null;
  }
}
