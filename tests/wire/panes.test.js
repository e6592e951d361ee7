// Commands from an agent to a person's tab. The tests play the tab.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { describe, test } from "node:test";
import {
  connectAgent,
  later,
  mentioned,
  mintToken,
  ok,
  openAsk,
  readAsk,
  refused,
  resultOf,
  sharedServer,
  textOf,
  toolRefused,
  until,
  upgrade,
  watch,
} from "../support/index.js";

const ADA = "ada-9876543210-zyxwvutsrqponmlkjihgfedcba";
const BEA = "bea-0123456789-abcdefghijklmnopqrstuvwxyz";
const server = sharedServer({ LOOPBACK_TOKENS: JSON.stringify({ ada: ADA, bea: BEA }) }, { token: ADA });
const command = (session, body, api = server.api) => later(api.post(`/panes/${session}/commands`, body));
const sessionsOf = async (api) => ok(await api.get("/panes")).items.map(({ session }) => session);

async function openPane(t, { session = randomUUID().slice(0, 18), token } = {}) {
  const tab = await watch(server, { t, token, query: { session_id: session } });
  await tab.replayed();
  const obey = async (fields) => {
    const frame = await tab.next("command");
    tab.send({ type: "reply", id: frame.id, ok: true, ...fields });
    return frame;
  };
  return { session, tab, obey };
}

describe("panes", { concurrency: true }, () => {
  test("a session id is 1 to 32 of a-z, 0-9 and the hyphen", async () => {
    for (const session_id of ["UPPER", "a b", "a".repeat(33), "a\n"])
      refused(await upgrade(server, { query: { session_id } }), 400, "request.invalid", "session_id");
  });

  test("a command reaches the tab and its reply comes back", async (t) => {
    const { session, obey } = await openPane(t);
    const askId = await openAsk(server.api);
    const call = command(session, { type: "show", askIds: [askId] });
    const frame = await obey({ askId });
    assert.deepEqual(frame.command, { type: "show", askIds: [askId] });
    mentioned(JSON.stringify(frame.by), "ada");
    assert.deepEqual(ok(await call), { type: "reply", id: frame.id, ok: true, askId });
    assert.equal((await readAsk(server.api, askId)).status, "awaiting_human");
    refused(await command(session, { type: "reply", askIds: [askId] }), 400, "request.invalid");
  });

  test("a tab may decline", async (t) => {
    const { session, obey } = await openPane(t);
    const call = command(session, { type: "select", askIds: [await openAsk(server.api)] });
    await obey({ ok: false, error: "typing" });
    assert.deepEqual([ok(await call).ok, ok(await call).error], [false, "typing"]);
  });

  test("panes belong to one person, and a newer tab takes the id over", async (t) => {
    const older = await openPane(t);
    const { session } = older;
    assert.ok((await sessionsOf(server.api)).includes(session));
    assert.ok(!(await sessionsOf(server.as(BEA))).includes(session));
    refused(await command(session, { type: "selection" }, server.as(BEA)), 404, "pane.not_found");

    const beas = await openPane(t, { session, token: BEA });
    await older.tab.drain();
    const newer = await openPane(t, { session });
    assert.equal((await older.tab.closed()).code, 1000);
    await beas.tab.drain();
    assert.equal((await sessionsOf(server.api)).filter((id) => id === session).length, 1);
    newer.tab.close();
    await until(async () => !(await sessionsOf(server.api)).includes(session));
  });

  test("only the commanded socket can reply, and silence times out", async (t) => {
    const [pane, bystander] = [await openPane(t), await openPane(t)];
    const call = command(pane.session, { type: "selection" });
    bystander.tab.send({ type: "reply", id: (await pane.tab.next("command")).id, ok: true });
    refused(await call, 504, "pane.timeout");
  });

  test("a tab that leaves is reported", async (t) => {
    const { session, tab } = await openPane(t);
    const call = command(session, { type: "selection" });
    await tab.next("command");
    tab.socket.close();
    refused(await call, 502, "pane.disconnected");
  });

  test("an agent names and sees only its own person's asks", async (t) => {
    const { session, obey } = await openPane(t);
    const api = server.as((await mintToken(server.api, "agent")).token);
    const [mine, theirs] = [await openAsk(server.api), await openAsk(server.as(BEA))];
    refused(await command(session, { type: "show", askIds: [theirs] }, api), 404, "not_found");
    const call = command(session, { type: "selection" }, api);
    await obey({ askId: theirs, askIds: [mine, theirs], text: "words from Bea's ask" });
    const { askId, askIds, text } = ok(await call);
    assert.deepEqual([askId, askIds, text], [undefined, [mine], undefined]);
  });

  test("use_pane lists panes and reads the selection", async (t) => {
    const { session, obey } = await openPane(t);
    const agent = await connectAgent(server, { t, token: (await mintToken(server.api, "agent")).token });
    mentioned(textOf(await agent.call("use_pane", { action: "list" })), session);
    const askId = await openAsk(server.api);
    const call = agent.call("use_pane", { action: "selection", session });
    await obey({ askId, text: "these words" });
    for (const text of [textOf(await call), JSON.stringify(resultOf(await call))])
      for (const fact of [askId, "these words"]) mentioned(text, fact);
    toolRefused(await agent.call("use_pane", { action: "show", session: "gone", askIds: [askId] }), "pane.not_found");
  });
});
