// Export, import, delete and erase.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { beforeEach, test } from "node:test";
import {
  APPROVED,
  arrived,
  briefing,
  collect,
  connectAgent,
  delivered,
  followUp,
  mintToken,
  ok,
  openAsk,
  ownServer,
  png,
  question,
  RED,
  raise,
  readAsk,
  refused,
  reply,
  responded,
  review,
  sharedServer,
  toolRefused,
  upload,
  watch,
} from "../support/index.js";

const server = sharedServer();
const HEADER = { type: "header", format: "loopback-export", version: 2 };
const linesOf = (page) => page.trimEnd().split("\n");
const showing = (uploadId, fields) => review({ content: [{ type: "image", uploadId }], ...fields });
const erase = async () => ok(await server.api.delete("/space?confirm=default"), 204);
const importText = (text, { api = server.api, query = "" } = {}) =>
  api.post(`/import${query}`, Buffer.from(text), { headers: { "content-type": "application/x-ndjson" } });

beforeEach(erase);

async function exportPages(after) {
  const { status, headers, text } = await server.api.get(`/export?${new URLSearchParams(after && { after })}`);
  assert.deepEqual(
    [status, headers["content-type"].split(";")[0], JSON.parse(linesOf(text)[0])],
    [200, "application/x-ndjson", HEADER],
  );
  assert.ok(Buffer.byteLength(text) <= 2 * 1024 * 1024);
  return [text, ...(headers["loopback-next"] ? await exportPages(headers["loopback-next"]) : [])];
}

async function backUp() {
  const pages = await exportPages();
  const files = pages
    .flatMap(linesOf)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "file");
  for (const file of files) file.bytes = (await server.api.get(`/files/${file.id}`)).bytes;
  return { pages, files };
}

async function restore(api, { pages, files }, fileStatus = 201) {
  for (const { id, contentType, bytes } of files)
    ok(await api.put(`/import/files/${id}`, bytes, { headers: { "content-type": contentType } }), fileStatus);
  const counts = [];
  for (const page of pages) counts.push(ok(await importText(page, { api })));
  return counts;
}

/** Asks of every kind and ending, over more than one page. Returns their ids. */
async function populate() {
  const { api } = server;
  const device = server.as((await mintToken(api, "edit", "Phone")).token);
  const first = await openAsk(api, showing(await upload(api), { agent: "main", key: "first" }));
  await reply(device, first, {
    ...followUp("何故？\u2028\r\n\u0000"),
    images: [await upload(api, { route: "/uploads", bytes: png({ width: 9 }) })],
  });
  ok(await api.put("/agent/follow-ups", { askId: first, answer: "Because.", turn: 1, waitSeconds: 0 }));
  const second = await openAsk(api, review({ revises: first, title: "Rewrite the zeppelin" }));
  await reply(api, second, { ...APPROVED, comments: [{ block: 0, line: 1, text: "Good" }] });
  const brief = await openAsk(api, briefing());
  await reply(api, brief, responded({ point: "1", text: "More?" }));
  ok(
    await api.put("/agent/briefing-answers", {
      askId: brief,
      answers: [{ point: "1", answer: "Yes.", points: [{ title: "Lexer" }] }],
      turn: 1,
      waitSeconds: 0,
    }),
  );
  const withdrawn = await openAsk(api);
  ok(await api.post("/agent/withdrawals", { askId: withdrawn, reason: "Solved" }));
  await collect(api, second);
  await delivered(api, second);
  const ids = [first, second, brief, withdrawn];
  for (let count = 0; count < 10; count++)
    ids.push(await openAsk(api, question({ context: "x".repeat(250_000), expiresInSeconds: 9000 })));
  return ids;
}

test("export, erase and import give back equal asks, threads and files, here or elsewhere", async (t) => {
  const ids = await populate();
  const asksIn = (api) => Promise.all(ids.map((id) => readAsk(api, id)));
  const [original, snapshot, backup] = [
    await asksIn(server.api),
    ok(await server.api.get("/snapshot")),
    await backUp(),
  ];
  assert.ok(backup.pages.length > 1);
  assert.equal(backup.files.length, 2);
  await erase();
  for (const { id } of backup.files) refused(await server.api.get(`/files/${id}`), 404, "not_found");

  for (const { api } of [server, await ownServer(t)]) {
    await restore(api, backup);
    assert.deepEqual(await asksIn(api), original);
    assert.deepEqual(ok(await api.get("/snapshot")), snapshot);
    for (const { id, bytes } of backup.files) assert.deepEqual((await api.get(`/files/${id}`)).bytes, bytes);
    assert.deepEqual(
      ok(await api.get("/asks?q=zeppelin")).items.map(({ id }) => id),
      [ids[1]],
    );
    for (const { imported } of await restore(api, backup, 200)) assert.equal(imported, 0);
    assert.equal((await reply(api, ids.at(-1))).status, "closed");
  }
});

test("an export holds no secret, and an approval that was not collected is still there to collect", async () => {
  const { token } = await mintToken(server.api, "agent");
  const inputs = [review(), review({ key: "a-private-key" })];
  const ids = [await openAsk(server.as(token), inputs[0]), await openAsk(server.as(token), inputs[1])];
  for (const id of ids) await reply(server.api, id, APPROVED);
  const backup = await backUp();
  for (const secret of [token.split(".")[1], server.token, "a-private-key"])
    assert.ok(!backup.pages.join().includes(secret), secret);
  await erase();
  await restore(server.api, backup);
  for (const [index, input] of inputs.entries()) {
    const { askId, reply, redelivered } = await raise(server.as(token), input);
    assert.deepEqual([askId, reply, redelivered], [ids[index], APPROVED, undefined]);
    await delivered(server.api, askId);
    assert.equal((await collect(server.api, ids[index])).redelivered, true);
  }
});

test("a damaged line is named, nothing of its batch lands, and the import can be run again", async (t) => {
  for (let count = 0; count < 3; count++) await reply(server.api, await openAsk(server.api));
  const lines = linesOf((await exportPages())[0]);
  await erase();
  const record = JSON.parse(lines[2]);
  const altered = (fields) => JSON.stringify({ ...record, ask: { ...record.ask, ...fields } });
  for (const damaged of [
    lines[2].slice(0, -20),
    '{"type":"mystery"}',
    altered({ kind: "poll" }),
    altered({ prompt: { ...record.ask.prompt, options: [{ label: "" }, { label: "Red" }] } }),
    altered({ createdAt: "once" }),
    altered({ id: "../../x" }),
  ]) {
    const text = lines.with(2, damaged).join("\n");
    refused(await importText(text), 422, "import.invalid", /line 3\b/i);
    refused(await importText(text, { query: "?firstLine=101" }), 422, "import.invalid", /line 103\b/i);
  }
  refused(
    await importText(lines.with(0, JSON.stringify({ ...HEADER, version: 3 })).join("\n")),
    422,
    "import.invalid",
    /version/i,
  );
  assert.deepEqual(ok(await server.api.get("/snapshot")), { open: [], recent: [] });

  const watcher = await watch(server, { t });
  assert.deepEqual(ok(await importText(lines.slice(0, 2).join("\n"))), { imported: 1, skipped: 0 });
  assert.equal((await watcher.closed()).code, 1012);
  // As an editor on Windows would save it.
  assert.deepEqual(ok(await importText(`\ufeff${lines.join("\r\n")}\r\n\r\n`)), { imported: 2, skipped: 1 });
});

test("an imported file must be the image it claims to be", async () => {
  const put = (bytes, type) =>
    server.api.put(`/import/files/${randomUUID()}`, bytes, { headers: { "content-type": type } });
  refused(await put(Buffer.from("<script>1</script>"), "image/png"), 422, "upload.rejected");
  refused(await put(Buffer.from("<script>1</script>"), "text/html"), 422, "upload.rejected");
});

test("only a closed ask can be deleted, and a file goes with the last ask that shows it", async () => {
  const image = await upload(server.api);
  const ids = [
    await openAsk(server.api, showing(image, { title: "Zeppelin" })),
    await openAsk(server.api, showing(image)),
  ];
  assert.equal((await server.api.delete(`/asks/${ids[0]}`)).status, 409);
  for (const id of ids) {
    ok(await server.api.get(`/files/${image}`));
    await reply(server.api, id, APPROVED);
    ok(await server.api.delete(`/asks/${id}`), 204);
    refused(await server.api.get(`/asks/${id}`), 404, "not_found");
  }
  refused(await server.api.get(`/files/${image}`), 404, "not_found");
  assert.deepEqual(ok(await server.api.get("/asks?q=zeppelin")).items, []);
});

test("erasing needs the space's name, ends waits and sockets, and keeps tokens", async (t) => {
  const { token } = await mintToken(server.api, "agent");
  const input = question();
  const call = (await connectAgent(server, { t, token })).call("ask_question", input);
  const { id } = await arrived(server.api, input);
  const sockets = [await watch(server, { t, version: 1 }), await watch(server, { t })];
  for (const query of ["", "?confirm=other"])
    refused(await server.api.delete(`/space${query}`), 400, "request.invalid", "confirm");
  await readAsk(server.api, id);

  await erase();
  assert.doesNotMatch(toolRefused(await call, /[0-9a-f]{8}-[0-9a-f]{4}/), /sql|\.rs\b|wasm/i);
  assert.deepEqual([(await sockets[0].closed()).code, (await sockets[1].closed()).code], [1000, 1012]);
  assert.deepEqual(ok(await server.api.get("/snapshot")), { open: [], recent: [] });
  await erase();
  const fresh = await openAsk(server.as(token), input);
  await reply(server.api, fresh);
  assert.deepEqual((await collect(server.as(token), fresh)).reply, RED);
});
