import { beforeEach } from "node:test";
import { ok, sharedServer } from "../support/index.js";

/** One server for a file, whose space is empty at the start of each test. */
export function freshSpace(settings) {
  const server = sharedServer(settings);
  beforeEach(async () => {
    const erased = await server.api.delete("/space?confirm=default");
    ok(erased, 204);
  });
  return server;
}

/** A diff of one file, in which line 2 changes and line 4 is added. */
export function diffOf(name, limit = 20) {
  return `diff --git a/${name} b/${name}
--- a/${name}
+++ b/${name}
@@ -1,5 +1,6 @@
 export function take(items) {
-  const limit = 10;
+  const limit = ${limit};
   const taken = items.slice(0, limit);
+  log(taken.length);
   return taken;
 }
`;
}

export const diffBlock = (...names) => ({ type: "diff", diff: names.map((name) => diffOf(name)).join("") });

/** The changed lines among these, as in `2-old` and `2+new`. */
export const signed = (lines) =>
  lines.flatMap(({ kind, text, old, new: now }) => ({ add: `${now}+${text}`, del: `${old}-${text}` })[kind] ?? []);

/** A file of `line 1`, `line 2` and so on, after `edit` has had its lines. */
export function numberedText(edit = () => {}, length = 60) {
  const lines = Array.from({ length }, (_, index) => `line ${index + 1}`);
  edit(lines);
  return `${lines.join("\n")}\n`;
}
