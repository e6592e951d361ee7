// An agent moving the person's tab with `use_pane`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connectAgent, mintToken, ok, openAsk, question, readAsk, resultOf, review } from "../support/index.js";
import {
  becomes,
  box,
  button,
  comment,
  highlight,
  linkIs,
  openId,
  ready,
  see,
  sharedBrowser,
  stopClock,
} from "./browser.js";
import { showNotes } from "./roster.js";
import { diffBlock, freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

async function paneTool(t) {
  const { token } = await mintToken(server.api, "agent", "builder");
  const agent = await connectAgent(server, { t, token });
  return (action, rest) => agent.call("use_pane", { action, ...rest });
}
const sessions = async () => (await server.api.get("/panes")).body.items.map(({ session }) => session);

test("an agent lists the tab, shows an ask, ticks asks and reads the selection", async (t) => {
  const [first, second] = [
    await openAsk(server.api),
    await openAsk(server.api, question({ context: "The header is too pale." })),
  ];
  const page = await browser.open(t, server, { ask: first, clock: true });
  const use = await paneTool(t);
  await becomes(async () => (await sessions()).length, 1);
  const [session] = await sessions();
  assert.match(JSON.stringify(resultOf(await use("list"))), new RegExp(session));

  await stopClock(page);
  await linkIs(page, "connected");
  resultOf(await use("show", { session, askIds: [second] }));
  await see(page, /builder.* opened this ask for you/);
  await see(page, "too pale");
  await page.clock.runFor(1900);
  await page.keyboard.press("1");
  assert.deepEqual([openId(page), await page.title()], [second, "(2) Loopback"]);
  await page.clock.resume();
  await ready(page, second);

  resultOf(await use("select", { session, askIds: [first] }));
  await button(page, "Close 1").waitFor();
  await highlight(page, "too pale");
  const { askId, askIds, text } = resultOf(await use("selection", { session }));
  assert.deepEqual({ askId, askIds, text }, { askId: second, askIds: [first], text: "too pale" });
  assert.deepEqual((await readAsk(server.api, second)).thread, []);
});

test("asks that an agent ticks are shown to a tab that is on another page", async (t) => {
  const id = await openAsk(server.api);
  ok(await server.api.post("/agent/notes", { project: "shop", text: "Half done" }), 201);
  const [page, use] = [await browser.open(t, server), await paneTool(t)];
  await showNotes(page);
  await see(page, "Half done");
  resultOf(await use("select", { askIds: [id] }));
  await button(page, "Close 1").waitFor();
});

test("a tab declines to move while the person types, and never gives away a draft", async (t) => {
  const [first, second] = [
    await openAsk(server.api, review({ content: [diffBlock("a.js")] })),
    await openAsk(server.api),
  ];
  const page = await browser.open(t, server, { ask: first });
  const use = await paneTool(t);
  await becomes(async () => (await sessions()).length, 1);
  await comment(page, "a.js", "line 1", "private remark");
  await box(page, "Note to the agent").fill("private note");
  for (const action of ["show", "select"])
    assert.match(JSON.stringify(await use(action, { askIds: [second] })), /typing/);
  assert.equal(openId(page), first);

  const selection = async () => JSON.stringify(await use("selection"));
  await box(page, "Note to the agent").selectText();
  assert.doesNotMatch(await selection(), /private/);
  await page.keyboard.press("Escape");
  await highlight(page, "private remark");
  assert.doesNotMatch(await selection(), /private/);
  await page.locator("article").selectText();
  assert.match(await selection(), /^(?!.*private).*const limit/);
});

test("a duplicated tab ends up with a name of its own", async (t) => {
  const page = await browser.open(t, server);
  await page.evaluate(() => void window.open(location.href));
  await becomes(async () => new Set(await sessions()).size, 2);
});
