// Calls to the participant API. Each is safe to repeat, so each is repeated until it is answered.

import { sleep } from "../shared/dom.js";
import { notice } from "./screen.js";

const PATIENCE_MS = 30_000;
const LONGEST_PAUSE_MS = 5000;

/** The server understood, and said no. Asking again would not help. */
export class Refusal extends Error {
  /** @param {{status: number, code: string, detail: string}} problem */
  constructor(problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
  }
}

let quiet = Promise.resolve();
let release = () => {};

/** Start no request until `speak`, so that none competes with an exposure. */
export function hush() {
  speak();
  quiet = new Promise((resolve) => {
    release = resolve;
  });
}

export function speak() {
  release();
}

/** @template T @param {() => Promise<T>} attempt @returns {Promise<T>} */
export async function persist(attempt) {
  for (let failures = 0; ; failures++) {
    await quiet;
    try {
      const result = await attempt();
      notice(null);
      return result;
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (failures) notice("offline");
    }
    // At random, so that a whole lecture hall does not come back in the same instant.
    await sleep(Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{body?: object, token?: string, key?: string}} options
 * @returns {Promise<any>}
 */
export function call(method, path, { body, token, key } = {}) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (key) headers.set("Idempotency-Key", key);
  return persist(async () => {
    const reply = await fetch(new URL(`../v1/${path}`, location.href), {
      method,
      headers,
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    // A proxy's or a hotel's own page is not JSON, and so counts as no answer.
    const content = await reply.json();
    if (reply.ok) return content;
    const final = reply.status < 500 && reply.status !== 429 && content.code;
    throw final ? new Refusal(content) : new Error(content.detail);
  });
}
