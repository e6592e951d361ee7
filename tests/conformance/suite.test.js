// The official MCP conformance suite: every scenario that does not need its fixture tools, prompts or resources.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { MODERN, ROOT, sharedServer } from "../support/index.js";

const BOTH_ERAS = ["tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
const SCENARIOS = {
  "2025-11-25": [...BOTH_ERAS, "server-initialize", "ping", "server-session-lifecycle"],
  [MODERN]: [
    ...BOTH_ERAS,
    "server-stateless",
    "caching",
    "http-header-validation",
    "input-required-result-unsupported-methods",
    "input-required-result-validate-input",
  ],
};
const server = sharedServer();

// The suite cannot send a token, so this adds one and changes nothing else.
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${server.token}` };
  const upstream = request(`${server.url}/mcp`, { method: incoming.method, headers, agent: false }, (response) => {
    response.pipe(outgoing.writeHead(response.statusCode, response.headers));
  });
  incoming.pipe(upstream.on("error", () => outgoing.destroy()));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
after(() => proxy.close().closeAllConnections());

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${revision} ${scenario}`, async (t) => {
      const baseline =
        revision === MODERN ? ["--expected-failures", join(import.meta.dirname, `baseline-${MODERN}.yml`)] : [];
      const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
      const options = [
        "server",
        "--url",
        url,
        "--spec-version",
        revision,
        "--scenario",
        scenario,
        "--timeout",
        "120000",
        ...baseline,
      ];
      const { error, output } = await new Promise((resolve) => {
        execFile(join(ROOT, "node_modules/.bin/conformance"), options, (error, stdout, stderr) =>
          resolve({ error, output: stripVTControlCharacters(stdout + stderr) }),
        );
      });
      assert.equal(error, null, output);
      const [summary, passed, warnings] =
        output.match(/Passed: (\d+)\/\d+, \d+ failed, (\d+) warnings/) ?? assert.fail(output);
      assert.ok(Number(passed) > 0 && warnings === "0", output);
      t.diagnostic(summary);
    });
  }
}
