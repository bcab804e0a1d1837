import assert from "node:assert/strict";
import { test } from "node:test";

import { handle } from "./index.js";

test("greets without a body", () => {
  const response = handle({ headers: {} });
  assert.equal(response.statusCode, 200);
  assert.match(String(response.body), /^Hello/);
});

test("echoes text", () => {
  const headers = { "content-type": "text/plain" };
  assert.equal(handle({ headers }, "berth 7").body, "berth 7");
});

test("echoes JSON", () => {
  const headers = { "content-type": "application/json" };
  assert.equal(handle({ headers }, { berth: 7 }).body, '{"berth":7}');
});
