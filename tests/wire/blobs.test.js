// That the bytes of manifests and blobs go in and out whole. The rules are tested natively.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  changesBlock,
  connectAgent,
  hashOf,
  manifestOf,
  mentioned,
  ok,
  openAsk,
  ownServer,
  refused,
  review,
  sendManifest,
  sharedServer,
  toolRefused,
  unique,
  until,
} from "../support/index.js";

const server = sharedServer();

test("blobs of any size and content come back as they went, and never as a page", async () => {
  const contents = ["", "<script>alert(1)</script>\r\n", randomBytes(3_000_000)].map((bytes) => Buffer.from(bytes));
  const files = contents.map((bytes, place) => ({ path: `${place}.html`, new: { bytes } }));
  const id = await openAsk(server.api, review({ content: [await changesBlock(server.api, files)] }));
  for (const bytes of [...contents, manifestOf(files).json]) {
    const blob = await server.api.get(`/asks/${id}/blobs/${hashOf(bytes)}`);
    assert.deepEqual([blob.status, blob.headers["content-type"]], [200, "application/octet-stream"]);
    assert.ok(blob.bytes.equals(bytes));
    mentioned(blob.headers["content-security-policy"], "sandbox");
  }
  assert.deepEqual(await sendManifest(server.api, manifestOf(files)), []);
});

test("bytes that do not have their hash are not stored, and do not replace those that do", async () => {
  const text = unique("right");
  const [manifest, wrong] = [manifestOf([{ path: "a", new: text }]), Buffer.from(text.toUpperCase())];
  const sendWrong = async () => {
    refused(await server.api.put(`${manifest.route}/blobs/${hashOf(text)}`, wrong), 422, "upload.rejected");
    const batch = { blobs: [wrong.toString("base64")] };
    refused(await server.api.post(`${manifest.route}/blobs`, batch), 422, "upload.rejected");
  };
  ok(await server.api.put(manifest.route, manifest.json));
  await sendWrong();
  assert.deepEqual(await sendManifest(server.api, manifest), [hashOf(text)]);
  await sendWrong();
  const id = await openAsk(server.api, review({ content: [{ type: "changes", snapshot: manifest.snapshot }] }));
  assert.equal((await server.api.get(`/asks/${id}/blobs/${hashOf(text)}`)).text, text);
});

test("a batch that is not base64 is refused by its place", async () => {
  const { route } = manifestOf([]);
  refused(await server.api.post(`${route}/blobs`, { blobs: ["", "not base64"] }), 400, "request.invalid", "blobs[1]");
});

test("a direct client is not offered references, and one that sends them is told of the bridge", async (t) => {
  const agent = await connectAgent(server, { t });
  assert.doesNotMatch(
    JSON.stringify((await agent.client.listTools()).tools.map((tool) => tool.inputSchema)),
    /"changes"/,
  );
  const input = review({ content: [{ type: "changes" }] });
  toolRefused(await agent.call("request_review", input), "bridge", "`diff` block");
  refused(await server.api.put("/agent/reviews", input), 422, "content.invalid", "bridge");
});

test("erasing a space takes its blobs off the disk", async (t) => {
  const own = await ownServer(t);
  const text = unique("private");
  const holders = () =>
    readdirSync(join(own.data, "files"), { recursive: true, withFileTypes: true }).filter(
      (file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(text),
    );
  await openAsk(own.api, review({ content: [await changesBlock(own.api, [{ path: "a", new: text }])] }));
  assert.equal(holders().length, 1);
  ok(await own.api.delete("/space?confirm=default"), 204);
  await until(() => holders().length === 0, "the blob to be deleted");
});
