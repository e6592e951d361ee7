import assert from "node:assert/strict";
import { createECDH } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const FIXTURES = join(import.meta.dirname, "fixtures");

export const fixture = (name) => JSON.parse(readFileSync(join(FIXTURES, name), "utf8"));

const privateKey = createECDH("prime256v1");
privateKey.setPrivateKey(Buffer.alloc(32, 7));
/** The keys of the browser that subscribed to the release's pushes. */
export const PUSH_KEYS = {
  privateKey,
  subscription: { p256dh: privateKey.getPublicKey("base64url"), auth: Buffer.alloc(16, 9).toString("base64url") },
};

/** Asserts deep equality, except that the objects in `actual` may have gained fields. */
export function assertKept(actual, released, message) {
  assert.deepEqual(withoutAdditions(actual, released), released, message);
}

function withoutAdditions(actual, released) {
  if (![actual, released].every((value) => value && typeof value === "object")) return actual;
  if (Array.isArray(actual)) return actual.map((item, index) => withoutAdditions(item, released[index]));
  return Object.fromEntries(Object.keys(released).map((key) => [key, withoutAdditions(actual[key], released[key])]));
}
