// The API's reference, drawn from openapi.json with nothing from another host.

import { byId, el, fill } from "../shared/dom.js";
import { api } from "./schema.js";
import { heading, hint, link, prose, section, table, words } from "./ui.js";

/** @param {any} schema @returns {(Node | string)[]} */
function typeOf(schema) {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return [link(name, `#${name}`)];
  const either = schema.anyOf ?? schema.oneOf;
  if (either)
    return either.flatMap((/** @type {any} */ each, /** @type {number} */ at) => [
      at ? " or " : "",
      ...typeOf(each),
    ]);
  if (schema.enum || "const" in schema)
    return [
      (schema.enum ?? [schema.const]).map((/** @type {any} */ v) => JSON.stringify(v)).join(", "),
    ];
  if (schema.items) return ["list of ", ...typeOf(schema.items)];
  const value = schema.additionalProperties ?? Object.values(schema.patternProperties ?? {})[0];
  return value && value !== true
    ? ["map of ", ...typeOf(value)]
    : [schema.format ?? schema.type ?? "any"];
}

/** @param {[string, any, boolean][]} fields Each a name, its schema, and whether it is required. */
function listed(fields) {
  const rows = fields.map(([name, schema, required]) => [
    el("code", {}, name),
    el("span", {}, ...typeOf(schema)),
    required ? "required" : JSON.stringify(schema.default ?? undefined)?.slice(0, 40),
    el("span", {}, ...prose(schema.description)),
  ]);
  return rows.length > 0 && table(["Name", "Type", "Default", "Meaning"], rows);
}

/** @param {string} title @param {any} content */
function body(title, content = {}) {
  return Object.entries(content).map(([kind, { schema, itemSchema }]) =>
    el("p", {}, el("b", {}, `${title}: `), `${kind}, `, ...typeOf(schema ?? itemSchema ?? {})),
  );
}

const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
);
const routes = api.tags.map((/** @type {any} */ tag) =>
  section(
    words(tag.name),
    hint(tag.description),
    ...operations
      .filter((each) => each.tags.includes(tag.name))
      .map((each) =>
        el(
          "details",
          { id: each.operationId },
          el(
            "summary",
            {},
            el("code", {}, `${each.method.toUpperCase()} ${each.path}`),
            ` ${words(each.operationId)}`,
          ),
          el("p", {}, ...prose(each.description)),
          listed(
            (each.parameters ?? []).map((/** @type {any} */ p) => [p.name, p.schema, p.required]),
          ),
          ...body("Takes", each.requestBody?.content),
          ...Object.entries(each.responses).flatMap(([status, reply]) =>
            body(status, reply.content),
          ),
        ),
      ),
  ),
);
const schemas = Object.entries(api.components.schemas).map(([name, schema]) =>
  el(
    "div",
    {},
    el("h3", { id: name }, name),
    schema.description && hint(schema.description),
    listed(
      Object.entries(schema.properties ?? {}).map(([key, each]) => [
        key,
        each,
        schema.required?.includes(key),
      ]),
    ),
    schema.examples && el("pre", {}, JSON.stringify(schema.examples[0], null, 2)),
  ),
);
fill(
  byId("page"),
  heading("The API"),
  hint(api.info.description),
  ...routes,
  section("Schemas", ...schemas),
);
