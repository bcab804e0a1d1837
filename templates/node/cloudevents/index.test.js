import assert from "node:assert/strict";
import { test } from "node:test";

import { CloudEvent } from "cloudevents";

import { handle } from "./index.js";

test("replies with the same data", () => {
  const data = { berth: 7 };
  const sent = new CloudEvent({
    type: "ship.arrived",
    source: "/harbor",
    data,
  });

  const reply = handle({ cloudevent: sent });

  assert.ok(reply instanceof CloudEvent);
  assert.equal(reply.type, "function.reply");
  assert.equal(reply.source, "/function");
  assert.deepEqual(reply.data, data);
});

test("replies with the same bytes", () => {
  const sent = new CloudEvent({ type: "t", source: "/s", data_base64: "/wA=" });

  const reply = handle({ cloudevent: sent });

  assert.ok(reply instanceof CloudEvent);
  assert.deepEqual(reply.data, Buffer.from([0xff, 0]));
});

test("refuses a request that is no event", () => {
  assert.equal(handle({}).statusCode, 400);
});
