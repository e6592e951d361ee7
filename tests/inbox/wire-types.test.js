import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { TARGET, wireTypes } from "../../inbox/scripts/generate-wire.ts";

test("the inbox's wire types match the protocol", async () => {
  const current = (await readFile(TARGET, "utf8")) === (await wireTypes());
  assert.ok(current, "They are stale. Run `npm run generate -w inbox`.");
});
