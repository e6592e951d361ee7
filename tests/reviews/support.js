import { readFileSync } from "node:fs";
import { join } from "node:path";
import { alteredBundle } from "../support/bundle.js";
import { newMachine, ok, readAsk, repositoryAt, sharedServer, unique } from "../support/index.js";

export const CHANGES = { type: "changes" };
export const file = (path) => ({ type: "file", path });

/** `server.order(orders)` also gives how many manifests and blobs have been sent since the last order. */
export function watchedServer() {
  const wrapper = readFileSync(new URL("watcher.js", import.meta.url), "utf8");
  const server = sharedServer({ LOOPBACK_BUNDLE: alteredBundle({ wrapper }) });
  return Object.assign(server, { order: async (orders = {}) => ok(await server.api.post("/watcher", orders)) });
}

/** A bridge that was started in a repository, in a home folder of its own. */
export async function agentIn(t, server, committed, { client } = {}) {
  const machine = await newMachine(t, server);
  const repository = repositoryAt(join(machine.root, "shop"), committed);
  const bridge = await machine.startBridge({ folder: "shop", client, env: { HOME: machine.root } });
  const title = unique("The change");
  const review = (content, fields) => bridge.call("request_review", { title, content, waitSeconds: 0, ...fields });
  return {
    ...repository,
    machine,
    bridge,
    review,
    /** Opens a review, and returns the ask. */
    async show(content, fields) {
      const { askId, text } = await review(content, fields);
      if (!askId) throw new Error(text);
      return readAsk(server.api, askId);
    },
  };
}
