import assert from "node:assert/strict";
import { test } from "node:test";
import { textOfBytes } from "../../inbox/src/lib/bytes.ts";
import { seeded } from "../support/random.js";

test("UTF-8 is read as it is, and any other byte is an escape", () => {
  assert.equal(textOfBytes(Buffer.from("\ufeffcafé \ufffd 🙂")), "\ufeffcafé \ufffd 🙂");
  assert.equal(textOfBytes(Buffer.from("café è", "latin1")), "caf\\xE9 \\xE8");
  assert.equal(textOfBytes(Buffer.from("c3a9eda080c080f09f", "hex")), "é\\xED\\xA0\\x80\\xC0\\x80\\xF0\\x9F");
});

test("the text of any bytes gives those bytes back", () => {
  const random = seeded(1);
  const edges = Buffer.from("41808f909fa0bfc1c2dfe0edeff0f4f5", "hex");
  for (let round = 0; round < 5_000; round++) {
    const bytes = Buffer.from(Array.from({ length: random(9) }, () => edges[random(edges.length)]));
    const parts = textOfBytes(bytes).split(/\\x(..)/);
    assert.deepEqual(Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 ? "hex" : "utf8"))), bytes);
  }
});
