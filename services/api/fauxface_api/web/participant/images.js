// All images are fetched before the task, so that it needs no network once it has begun.

import { persist } from "./api.js";

/** @import {Trial} from "./types.js" */

const AT_ONCE = 4;
const PATIENCE_MS = 120_000;

/** Each trial's image by index, as an address in this browser's memory.
 * @param {Trial[]} trials */
export async function fetchImages(trials) {
  /** @type {Map<number, string>} */
  const images = new Map();
  const waiting = [...trials];
  const work = async () => {
    for (let trial = waiting.shift(); trial; trial = waiting.shift()) {
      images.set(trial.index, URL.createObjectURL(await download(trial.image_url)));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return images;
}

/** @param {string} url */
function download(url) {
  /** @type {RequestCache} */
  let cache = "default";
  return persist(async () => {
    // From this page's own host, under whichever name the participant reached it.
    const request = fetch(new URL(url).pathname, {
      cache,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    cache = "reload";
    const blob = await (await request).blob();
    // Fails on anything but an image, so an error page is never shown as a blank.
    (await createImageBitmap(blob)).close();
    return blob;
  });
}
