// How far a job has come.

import { el } from "../shared/dom.js";
import { count, prose } from "./ui.js";

/** @param {any} job */
export function waitingNotice(job) {
  const queues = job.unserved.join(",");
  const text = `No worker serves this job's queue, so it is waiting. Start one with \`fauxface worker --queues ${queues}\`, or run \`fauxface up\`.`;
  return queues && el("p", { class: "notice" }, ...prose(text));
}

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds / 5) * 5} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {any} job */
export function progressOf(job) {
  const left = job.seconds_left ? `, about ${duration(job.seconds_left)} left` : "";
  const phase = job.result.phase ? ` (${job.result.phase})` : "";
  return el(
    "div",
    {},
    el("progress", { max: job.total || 1, value: job.done || null, "aria-label": "Progress" }),
    el(
      "p",
      {},
      job.total ? `${count(job.done)} of ${count(job.total)}${left}${phase}` : "Starting",
    ),
    waitingNotice(job),
  );
}
