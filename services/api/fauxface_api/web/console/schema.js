// The API's own description, from which forms and the reference are built.

/** @type {Promise<any>} */
const description = fetch("openapi.json").then((reply) => reply.json());
export const api = await description;

/** @param {string} name */
export function named(name) {
  return api.components.schemas[name];
}

/** @param {any} schema @returns {any} */
export function resolved(schema) {
  const { $ref, ...own } = schema;
  return $ref ? { ...api.components.schemas[$ref.split("/").at(-1)], ...own } : schema;
}

/** The types that a value may have, other than null. @param {any} schema @returns {any[]} */
export function alternatives(schema) {
  const each = schema.anyOf ?? schema.oneOf ?? [schema];
  return each.map(resolved).filter((/** @type {any} */ one) => one.type !== "null");
}

/** A route's query, as if it were one object. @param {string} path */
export function queryOf(path) {
  /** @type {any[]} */
  const parameters = api.paths[path].post.parameters;
  return {
    properties: Object.fromEntries(parameters.map((each) => [each.name, each.schema])),
    required: parameters.filter((each) => each.required).map((each) => each.name),
  };
}
