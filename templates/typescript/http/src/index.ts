import type { Context, StructuredReturn } from "faas-js-runtime";

/**
 * Echoes the request's body, or greets if there is none.
 *
 * @param context also has `method`, `query` and `log`
 * @param body parsed if it is JSON or a form, else a string or a Buffer
 */
export function handle(
  { headers }: Pick<Context, "headers">,
  body?: unknown,
): StructuredReturn {
  if (body === undefined || headers["content-length"] === "0") {
    return respond("Hello from typescript\n", "text/plain; charset=utf-8");
  }
  const type = headers["content-type"] ?? "application/octet-stream";
  if (Buffer.isBuffer(body)) return respond(body, type);
  if (type.startsWith("text/plain")) return respond(String(body), type);
  return respond(JSON.stringify(body), "application/json");
}

function respond(body: string | Buffer, type: string): StructuredReturn {
  return { statusCode: 200, headers: { "content-type": type }, body };
}
