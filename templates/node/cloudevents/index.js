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
  return new CloudEvent({
    type: "function.reply",
    source: "/function",
    datacontenttype: received.datacontenttype,
    data: received.data,
  });
}
