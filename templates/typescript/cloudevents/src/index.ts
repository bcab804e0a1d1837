import { CloudEvent } from "cloudevents";
import type { Context, StructuredReturn } from "faas-js-runtime";

/**
 * Replies with an event that carries the same data. Return nothing to send no reply.
 *
 * @param context `cloudevent` is absent if the request is no event
 */
export function handle(
  context: Partial<Context>,
): CloudEvent<unknown> | StructuredReturn {
  const received = context.cloudevent;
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
