// Messages to agents: each is sent once, and no typed word is lost.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ok, png } from "../support/index.js";
import { becomes, box, button, gone, PHONE, see, sharedBrowser } from "./browser.js";
import { proxyTo } from "./proxy.js";
import { agentRow, agentStarter, openAgent, showAgents } from "./roster.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const isSend = ({ method, url }) => method === "POST" && url.endsWith("/messages");
const entry = (page, text) => page.locator(".timeline > li", { hasText: text });

async function openOn(t, agent, options) {
  const page = await browser.open(t, server, options);
  await showAgents(page);
  await openAgent(page, agent);
  return page;
}

async function send(page, text) {
  await box(page, /^Message /).fill(text);
  await button(page, "Send").click();
}

test("a message with an image is saved, then delivered, on both devices, and can be taken back until then", async (t) => {
  const agent = await (await agentStarter(server))("till");
  const [desk, phone] = [await openOn(t, agent), await openOn(t, agent, { device: PHONE })];
  await send(desk, "Never mind");
  await button(entry(phone, "Never mind"), "Take back").tap();
  await see(entry(desk, "Never mind"), "Taken back");

  await desk.locator("input[type=file]").setInputFiles({ name: "shot.png", mimeType: "image/png", buffer: png() });
  await desk.locator(".composer img").waitFor();
  await send(desk, "Like <this>");
  await see(entry(phone, "Like <this>"), "Saved");
  await entry(phone, "Like <this>").locator("img").waitFor();
  const taken = await agent.take();
  assert.deepEqual(
    taken.map(({ text, images }) => [text, images.length]),
    [["Like <this>", 1]],
  );
  await see(entry(desk, "Like <this>"), "On its way");
  assert.equal(await button(desk, "Take back").count(), 0);
  await agent.acknowledge(taken);
  for (const page of [desk, phone]) await see(entry(page, "Like <this>"), "Delivered");
});

test("the box says when a message will arrive, and refuses one that is too long without losing it", async (t) => {
  const agent = await (await agentStarter(server))("till");
  const page = await openOn(t, agent);
  for (const [change, when] of [
    [{}, "after the agent's next tool call"],
    [{ state: "waiting" }, "now, or once a prompt in the terminal is answered"],
    [{ state: "idle" }, "now, and wakes the agent"],
    [{ canWake: false }, "when the next turn begins"],
    [{ state: "working", hasHooks: false }, "when the agent next calls Loopback"],
    [{ state: "gone" }, "only if the conversation is resumed"],
  ]) {
    await agent.report(change);
    await see(page.locator(".composer"), `It arrives ${when}`);
  }
  await send(page, "🙂".repeat(8001));
  await see(page, "That is 1 character too long");
  assert.equal(await box(page, "Message till").inputValue(), "🙂".repeat(8001));
  await send(page, "🙂".repeat(8000));
  await becomes(() => agent.texts(), ["🙂".repeat(8000)]);
});

test("on a slow link that loses a response, a double tap sends one, and messages keep their order", async (t) => {
  const agent = await (await agentStarter(server))("till");
  await agent.stop("Shall I go on?");
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { device: PHONE, origin: proxy.url });
  const slow = Promise.withResolvers();
  let sends = 0;
  proxy.before = (request) => isSend(request) && slow.promise;
  // The browser itself may send a request again on a connection that it had used before.
  proxy.losesResponse = (request) => isSend(request) && ++sends <= 2;
  await showAgents(page);
  await button(page, "Answer till").tap();
  await page.keyboard.type("Yes");
  await button(page, "Send").dblclick();
  await see(agentRow(page, agent), "Sending");
  await openAgent(page, agent);
  await gone(page.locator(".row-answer"));
  await send(page, "And then stop");
  await see(entry(page, "And then stop"), "Sending");
  slow.resolve();
  await see(entry(page, "And then stop"), "Saved");
  assert.deepEqual(await agent.texts(), ["Yes", "And then stop"]);
  assert.equal(await page.locator(".timeline .person").count(), 2);
});

test("a draft outlives a reload, and an unsent message a closed tab", async (t) => {
  const agent = await (await agentStarter(server))("till");
  const proxy = await proxyTo(t, server);
  const page = await openOn(t, agent, { origin: proxy.url });
  await box(page, "Message till").fill("Use the staging key");
  await page.reload();
  await becomes(() => box(page, "Message till").inputValue(), "Use the staging key");
  proxy.down = true;
  await button(page, "Send").click();
  await see(entry(page, "Use the staging key"), "Not sent yet");
  await page.close();
  assert.deepEqual(await agent.texts(), []);

  proxy.down = false;
  await (await page.context().newPage()).goto(`${proxy.url}/w/default`);
  await becomes(() => agent.texts(), ["Use the staging key"]);
});

test("a message to several says which did not get it, and keeps the words", async (t) => {
  const start = await agentStarter(server);
  const [one, two, lost] = [await start("one"), await start("two", { hasHooks: false }), await start("lost")];
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { device: PHONE, origin: proxy.url });
  await showAgents(page);
  await button(page, "Tick all: Working").tap();
  await button(page, "Message 3").tap();
  await see(page.getByRole("dialog"), "lost and one");
  const slow = Promise.withResolvers();
  proxy.before = (request) => isSend(request) && slow.promise;
  await page.keyboard.type("Rebase on main");
  await button(page, "Send").dblclick();
  await lost.report({ state: "gone" });
  ok(await server.api.delete(`/agents/${lost.id}`), 204);
  slow.resolve();

  await see(page, "Not sent to lost.");
  for (const agent of [one, two]) await see(agentRow(page, agent), "1 message saved");
  await page.reload();
  await see(page.locator(".unsent-messages"), "Rebase on main");
  await button(page, "Discard").tap();
  await gone(page.locator(".unsent-messages"));
  assert.deepEqual([await one.texts(), await two.texts()], [["Rebase on main"], ["Rebase on main"]]);
});
