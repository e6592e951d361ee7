// The comparison that interface.test.js relies on must itself see each kind of loss.
import assert from "node:assert/strict";
import { test } from "node:test";
import { losses } from "./schemas.js";

const text = (rules) => ({ type: "string", ...rules });
const object = (properties, ...required) => ({ type: "object", properties, required });
const variant = (tag) => object({ tag: text({ const: tag }) }, "tag");

test("what is dropped or made stricter is a loss", () => {
  for (const [direction, released, current, loss] of [
    ["input", object({ a: text() }), object({}), "input.a is gone"],
    ["input", object({ a: text() }), object({ a: text() }, "a"), "input now requires a"],
    ["input", text({ maxLength: 9 }), text({ maxLength: 8 }), "input has a stricter maxLength"],
    ["input", text(), text({ minLength: 1 }), "input has a stricter minLength"],
    ["input", text(), text({ pattern: "a" }), "input has a stricter pattern"],
    ["input", text(), text({ enum: ["a"] }), "input has a stricter enum"],
    ["input", { type: "number" }, { type: "integer" }, "input is no longer of type number"],
    ["input", { oneOf: [variant("a"), variant("b")] }, { oneOf: [variant("a")] }, "input.tag lost b"],
    ["output", { items: text({ enum: ["a", "b"] }) }, { items: text({ enum: ["a"] }) }, "output[] lost b"],
    ["output", object({ a: text() }, "a"), object({ a: text() }), "output may now lack a"],
  ]) {
    assert.deepEqual(losses(direction, released, current), [loss]);
  }
});

test("additions, and another way to write the same schema, are not", () => {
  const released = object({ a: text({ enum: ["x", "y"], maxLength: 9 }) }, "a");
  const current = object({ a: { $ref: "#/components/schemas/A" }, b: text() }, "a");
  const A = { oneOf: ["x", "y", "z"].map((value) => text({ const: value })) };
  for (const direction of ["input", "output"]) {
    assert.deepEqual(losses(direction, released, current, { released: {}, current: { A } }), []);
  }
});
