// A server from before the roster has none of the bridge's routes. The bridge then relays.
import assert from "node:assert/strict";
import { test } from "node:test";
import { alteredBundle } from "../support/bundle.js";
import { arrived, delivered, newMachine, ok, ownServer, question, RED, reply } from "../support/index.js";

const wrapper = `
  import Worker from "./index.js";
  export { Space } from "./index.js";
  export default {
    fetch: (request, env, context) =>
      /\\/agent\\/(calls|sync|socket)$/.test(new URL(request.url).pathname)
        ? Response.json({ code: "not_found", message: "No such route." }, { status: 404 })
        : new Worker(context, env).fetch(request),
  };`;

test("a bridge's call to an older server is one ask, through a crash", async (t) => {
  const server = await ownServer(t, { LOOPBACK_BUNDLE: alteredBundle({ wrapper }) });
  const bridge = await (await newMachine(t, server)).startBridge({ folder: "till" });
  const input = question({ project: null });
  const call = bridge.call("ask_question", input);
  const { id, project, agentId } = await arrived(server.api, input);
  assert.deepEqual([project, agentId], ["till", undefined]);
  await server.restart();
  await reply(server.api, id);
  assert.deepEqual((await call).reply, RED);
  await delivered(server.api, id);
  assert.deepEqual(ok(await server.api.get("/snapshot")).open, []);
});
