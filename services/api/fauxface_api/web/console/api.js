// Calls to the researcher's API, signed in by the session's cookie.

// No other site can make a browser send this header, which is the guard against forged requests.
const MARK = { "X-Fauxface-Console": "1" };

export class Problem extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    let detail = `The server ${status ? `answered ${status}` : "cannot be reached"}. Try again.`;
    if (text.startsWith("{")) detail = JSON.parse(text).detail ?? detail;
    super(detail);
    this.status = status;
  }
}

/** A path whose parts are escaped. @param {TemplateStringsArray} fixed @param {unknown[]} parts */
export function at(fixed, ...parts) {
  return String.raw({ raw: fixed }, ...parts.map((part) => encodeURIComponent(String(part))));
}

/** @param {string} path @param {Record<string, any>} query */
export function url(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value ?? []].flat().map((each) => [key, String(each)]),
  );
  return `v1/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

/**
 * By XMLHttpRequest, since `fetch` cannot tell how far an upload has come.
 * @param {string} method
 * @param {string} path
 * @param {{json?: unknown, body?: Blob | FormData, query?: object, onSent?: (bytes: number) => void}} options
 * @returns {Promise<any>}
 */
export function call(method, path, { json, body, query, onSent } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url(path, query));
    for (const [name, value] of Object.entries(MARK)) request.setRequestHeader(name, value);
    if (json !== undefined) request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = (event) => onSent?.(event.loaded);
    request.onloadend = () => {
      const { status, responseText } = request;
      if (status < 200 || status > 299) return reject(new Problem(status, responseText));
      const isJson = request.getResponseHeader("Content-Type")?.includes("json");
      resolve(isJson && responseText ? JSON.parse(responseText) : responseText);
    };
    request.send(json === undefined ? body : JSON.stringify(json));
  });
}

/** @param {string} path @param {object} query */
export function get(path, query = {}) {
  return call("GET", path, { query });
}

/** Every page of a list. @param {string} path @param {object} query @returns {Promise<any[]>} */
export async function all(path, query = {}) {
  const items = [];
  for (let cursor = "0"; cursor; ) {
    const page = await get(path, { ...query, cursor, limit: 1000 });
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/** The job once it has ended. @param {string} id @param {(job: any) => void} watch
 * @param {AbortSignal} [signal] @returns {Promise<any>} */
export function follow(id, watch, signal) {
  return new Promise((resolve, reject) => {
    const events = new EventSource(url(at`jobs/${id}/events`));
    signal?.addEventListener("abort", () => events.close());
    events.onmessage = ({ data }) => {
      const job = JSON.parse(data);
      watch(job);
      if (!job.finished_at) return;
      events.close();
      resolve(job);
    };
    // The browser reconnects unaided after a dropped connection, but not after a refusal.
    events.onerror = () => {
      if (events.readyState !== EventSource.CLOSED) return;
      const again = () => get(at`jobs/${id}`).then(() => follow(id, watch, signal));
      setTimeout(() => signal?.aborted || again().then(resolve, reject), 3000);
    };
  });
}
