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
