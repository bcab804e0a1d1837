/** @import { Context, StructuredReturn } from "faas-js-runtime" */

/**
 * Echoes the request's body, or greets if there is none.
 *
 * @param {Pick<Context, "headers">} context also has `method`, `query` and `log`
 * @param {unknown} [body] parsed if it is JSON or a form, else a string or a Buffer
 * @returns {StructuredReturn}
 */
export function handle({ headers }, body) {
  if (body === undefined || headers["content-length"] === "0") {
    return respond("Hello from node\n", "text/plain; charset=utf-8");
  }
  const type = headers["content-type"] ?? "application/octet-stream";
  if (Buffer.isBuffer(body)) return respond(body, type);
  if (type.startsWith("text/plain")) return respond(String(body), type);
  return respond(JSON.stringify(body), "application/json");
}

/**
 * @param {string | Buffer} body
 * @param {string} type
 * @returns {StructuredReturn}
 */
function respond(body, type) {
  return { statusCode: 200, headers: { "content-type": type }, body };
}
