/** @import { Context, StructuredReturn } from "faas-js-runtime" */
import { CloudEvent } from "cloudevents";

/**
 * Replies with an event that carries the same data. Return nothing to send no reply.
 *
 * @param {Partial<Context>} context `cloudevent` is absent if the request is no event
 * @returns {CloudEvent<unknown> | StructuredReturn}
 */
export function handle({ cloudevent: received }) {
  if (!received) {
    return { statusCode: 400, body: { error: "expected a CloudEvent" } };
  }
  // The SDK widens each byte of `data_base64` to four in `data`, so decode it here.
  const data = received.data_base64
    ? Buffer.from(received.data_base64, "base64")
    : received.data;
  return new CloudEvent({
    type: "function.reply",
    source: "/function",
    datacontenttype: received.datacontenttype,
    data,
  });
}
