// The Agents view and the away switch.
import assert from "node:assert/strict";
import { test } from "node:test";
import { showPushes } from "../../inbox/src/service-worker/push.ts";
import { arrived, newMachine, ok, openAsk, question, RED, until } from "../support/index.js";
import {
  becomes,
  box,
  button,
  gone,
  linkIs,
  listed,
  openId,
  PHONE,
  ready,
  row,
  see,
  sharedBrowser,
} from "./browser.js";
import { proxyTo } from "./proxy.js";
import { agentRow, agentStarter, goAway, group, namesIn, openAgent, showAgents } from "./roster.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();
const pathOf = (page) => page.url().split("/w/default")[1];

test("a real bridge is listed, asks, is told something, and goes", async (t) => {
  const page = await browser.open(t, server, { device: PHONE });
  const bridge = await (await newMachine(t, server)).startBridge({ folder: "till" });
  const agent = await bridge.agentWhen();
  await showAgents(page);
  await becomes(() => namesIn(group(page, "Working")), ["till"]);

  const input = question();
  const call = bridge.call("ask_question", input);
  const { id } = await arrived(server.api, input);
  await see(group(page, "Needs you"), input.question);
  await openAgent(page, agent);
  await box(page, "Message till").fill("Think of the contrast");
  await button(page, "Send").tap();
  assert.partialDeepStrictEqual(await call, { state: "pending", messages: [{ text: "Think of the contrast" }] });
  await see(page.locator(".timeline"), "Delivered");

  await page.locator(".timeline").getByText(input.question).tap();
  await ready(page, id);
  await button(page, /Red/).tap();
  assert.deepEqual((await bridge.call("wait_for_reply", { askIds: [id] })).reply, RED);
  await showAgents(page);
  await openAgent(page, agent);
  await see(page.locator(".timeline"), "Answer delivered");
  await bridge.end();
  await see(page.locator(".agent-facts"), "Gone");
  await button(page, "Remove from the list").tap();
  await button(page, "Remove").tap();
  await see(page, "No agents yet");
  assert.deepEqual(ok(await server.api.get("/agents")).items, []);
});

test("agents are grouped by what they need, and ten that stop raise no ask and no toast", async (t) => {
  const start = await agentStarter(server);
  const asker = await start("asker");
  const askId = await asker.ask();
  await asker.report({ state: "waiting" });
  await start("prompted", { state: "waiting" });
  await (await start("left")).report({ state: "gone" });
  const ten = [];
  for (let index = 0; index < 10; index++) ten.push(await start(`worker-${index}`));
  const page = await browser.open(t, server, { ask: askId });

  for (const agent of ten) await agent.stop(`Done <img src=x onerror="window.ran=1"> by ${agent.name}`);
  await page.getByRole("link", { name: "Agents 12" }).waitFor();
  assert.deepEqual([await listed(page), await page.locator(".toast").count()], [[askId], 0]);
  await page.keyboard.press("g");
  await becomes(() => namesIn(group(page, "Needs you")), ["asker", "prompted"]);
  await see(group(page, "Needs you"), "Answer it in the terminal on laptop");
  assert.deepEqual(
    await namesIn(group(page, "Stopped")),
    ten.map(({ name }) => name),
  );
  assert.deepEqual(await namesIn(group(page, "Gone")), ["left"]);

  await page.keyboard.press("/");
  await page.keyboard.type("WORKER-3");
  await page.keyboard.press("Enter");
  await see(page.locator(".timeline"), 'Done <img src=x onerror="window.ran=1"> by worker-3');
  assert.equal(await page.locator(".timeline img, .roster img").count(), 0);
  assert.deepEqual(await namesIn(page), ["worker-3"]);
  await button(page, "0 Gone").click();
  await button(page, "Clear filters").click();
  await page.keyboard.press("j");
  await until(() => pathOf(page) === `/agents/${ten[4].id}`);
  await box(page, "Message worker-4").waitFor();
  await page.keyboard.press("r");
  await page.keyboard.type("Next, the docs");
  await page.keyboard.press("Control+Enter");
  await becomes(() => ten[4].texts(), ["Next, the docs"]);
});

test("an ask names its agent and branch, follows a rename, leads to it, and says who withdrew it", async (t) => {
  const start = await agentStarter(server);
  const [agent, other] = [await start("till", { branch: "fix/login" }), await start("janitor")];
  const askId = await agent.ask();
  const [desk, phone] = [await browser.open(t, server), await browser.open(t, server, { device: PHONE, ask: askId })];
  await see(row(desk, askId), "fix/login");
  await see(phone.locator(".byline"), "fix/login");

  await row(desk, askId).getByRole("link", { name: "Agent till" }).click();
  await button(desk, "Rename").click();
  await box(desk, "Name").fill("Login <b>fix</b>");
  await desk.keyboard.press("Enter");
  await gone(desk.getByRole("dialog"));
  await phone.locator(".byline").getByRole("link", { name: "Login <b>fix</b>" }).tap();
  await box(phone, "Message Login <b>fix</b>").waitFor();
  await phone.goBack();
  await until(() => openId(phone) === askId);

  await other.call("POST", "/agent/withdrawals", { askId });
  await see(phone, "Withdrawn by janitor, which is not the agent that asked.");
});

test("the view has its own addresses, which a notification's link leads to", async (t) => {
  const agent = await (await agentStarter(server))("till");
  const page = await browser.open(t, server, { device: PHONE });
  await showAgents(page);
  await openAgent(page, agent);
  await page.reload();
  await box(page, "Message till").waitFor();
  await page.goBack();
  await agentRow(page, agent).waitFor();
  assert.equal(pathOf(page), "/agents");
  await page.goBack();
  await page.getByRole("navigation", { name: "Asks" }).waitFor();

  // In an open tab only the fragment changes. From another path the page loads afresh.
  await page.goto(`${server.url}/w/default#agent=${agent.id}`);
  await box(page, "Message till").waitFor();
  assert.equal(pathOf(page), `/agents/${agent.id}`);
  await page.goto(`${server.url}/w/default#agents`);
  await agentRow(page, agent).waitFor();
  assert.equal(pathOf(page), "/agents");
});

test("a tap on a notification hands an open tab the whole link", async () => {
  const [listeners, visited] = [{}, []];
  const tab = { url: "http://here.test/w/default", focus() {}, navigate: (url) => visited.push(url) };
  showPushes({
    addEventListener: (type, listener) => Object.assign(listeners, { [type]: listener }),
    location: { origin: "http://here.test" },
    clients: { matchAll: async () => [tab] },
  });
  const notification = { data: { url: "https://public.test/w/default#agent=a1", buttons: [] }, close() {} };
  await new Promise((waitUntil) => listeners.notificationclick({ notification, waitUntil }));
  assert.deepEqual(visited, ["http://here.test/w/default#agent=a1"]);
});

test("no row moves under a pointer, or while its box is open", async (t) => {
  const start = await agentStarter(server);
  const [first, second, third] = [await start("first"), await start("second"), await start("third")];
  await first.stop("One");
  await second.stop("Two");
  const page = await browser.open(t, server);
  await showAgents(page);
  await agentRow(page, second).hover();
  const places = () => Promise.all([first, second, third].map((agent) => agentRow(page, agent).boundingBox()));
  const before = await places();
  await first.report({ state: "working" });
  await third.stop("A long report. ".repeat(40));
  await start("late");
  await see(group(page, "Just in"), "late");
  await see(agentRow(page, first), "Working");
  assert.deepEqual(await places(), before);

  await button(page, "Answer second").click();
  await page.mouse.move(900, 400);
  await page.keyboard.type("Carry ");
  await second.report({ state: "working" });
  await see(agentRow(page, second), "after the agent's next tool call");
  await page.keyboard.type("on");
  assert.deepEqual(await namesIn(page), ["first", "second", "third", "late"]);
  await page.keyboard.press("Control+Enter");
  await becomes(() => second.texts(), ["Carry on"]);
  await becomes(() => namesIn(page), ["third", "first", "late", "second"]);
});

for (const upgrades of [true, false]) {
  test(`the roster and away catch up after a gap, ${upgrades ? "on a socket" : "by polling"}`, async (t) => {
    const start = await agentStarter(server);
    const [stays, leaves] = [await start("stays"), await start("leaves")];
    ok(await server.api.put("/away", { until: new Date(Date.now() + 3_600_000).toISOString() }));
    const proxy = await proxyTo(t, server, { upgrades });
    const page = await browser.open(t, server, { origin: proxy.url, live: upgrades });
    await showAgents(page);
    await openAgent(page, stays);
    // Off the list, which a pointer would hold still.
    await page.mouse.move(900, 400);
    await see(page, "Away until");
    await box(page, "Message stays").fill("Half a sen");

    proxy.down = true;
    proxy.cut();
    await see(page, "Reconnecting…");
    await leaves.report({ state: "gone" });
    ok(await server.api.delete(`/agents/${leaves.id}`), 204);
    await server.api.delete("/away");
    ok(await server.api.post(`/agents/${stays.id}/messages`, { text: "From elsewhere" }), 201);
    proxy.down = false;
    await button(page, "Retry").dispatchEvent("click");
    await gone(agentRow(page, leaves));
    await gone(page.locator(".away-bar"));
    await see(page.locator(".timeline"), "From elsewhere");
    await page.keyboard.type("tence");
    assert.equal(await box(page, "Message stays").inputValue(), "Half a sentence");
  });
}

test("a reconnecting inbox is sent only the agents that changed, and keeps the others", async (t) => {
  const machine = await newMachine(t, server);
  const [still, leaver] = [
    await machine.startBridge({ folder: "still" }),
    await machine.startBridge({ folder: "leaver" }),
  ];
  await Promise.all([still.agentWhen(), leaver.agentWhen()]);
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { origin: proxy.url });
  const id = await openAsk(server.api);
  await row(page, id).waitFor();
  await showAgents(page);
  await page.mouse.move(900, 400);
  const frames = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(payload)));

  proxy.down = true;
  proxy.cut();
  await see(page, "Reconnecting…");
  await leaver.end();
  ok(await server.api.delete(`/agents/${leaver.id}`), 204);
  await (await agentStarter(server))("newcomer");
  // Polling would bring the whole roster.
  await page.route("**/api/v1/agents", (route) => route.abort());
  proxy.down = false;
  await button(page, "Retry").dispatchEvent("click");
  await becomes(async () => (await namesIn(page)).sort(), ["newcomer", "still"]);
  const sent = frames.filter((frame) => frame.includes('"type":"agents"')).flatMap((frame) => JSON.parse(frame).items);
  assert.deepEqual(
    sent.map(({ name }) => name),
    ["newcomer"],
  );
});

test("away lasts until the server's clock ends it, on a device whose own is two hours fast", async (t) => {
  const page = await browser.open(t, server, { clock: true });
  await page.clock.setSystemTime(Date.now() + 2 * 3_600_000);
  await page.reload();
  await linkIs(page, "connected");
  await goAway(server);
  await see(page, "Away until");
  await page.clock.runFor(3_000);
  assert.equal(await page.locator(".away-bar").count(), 1);
  await page.clock.fastForward("01:01:00");
  await gone(page.locator(".away-bar"));
});

test("away shows on every device until it is ended, or its time is up", async (t) => {
  await (await agentStarter(server))("till");
  const [desk, phone] = [
    await browser.open(t, server, { clock: true }),
    await browser.open(t, server, { device: PHONE }),
  ];
  await button(phone, "Away").tap();
  await phone.getByLabel("Until").fill("2020-01-01T09:00");
  await button(phone, "Set away").tap();
  await see(phone, "Choose a time that is still to come.");
  await button(phone, "4 hours").tap();
  await box(phone, "Note for your agents (optional)").fill("At the dentist");
  await button(phone, "Set away").tap();
  await see(desk.locator(".away-bar"), "At the dentist");
  assert.equal(ok(await server.api.get("/away")).away.note, "At the dentist");
  await button(desk, "I'm back").click();
  await gone(phone.locator(".away-bar"));
  assert.deepEqual(ok(await server.api.get("/away")), {});

  ok(await server.api.put("/away", { until: new Date(Date.now() + 3_600_000).toISOString() }));
  await see(desk, "Away until");
  await desk.clock.fastForward("01:01:00");
  await gone(desk.locator(".away-bar"));
});

test("someone who may only read sees agents, and no way to steer them", async (t) => {
  const agent = await (await agentStarter(server))("till");
  await agent.stop("Done");
  const page = await browser.open(t, server, { level: "read" });
  await linkIs(page, "connected");
  await showAgents(page);
  await openAgent(page, agent);
  await see(page, "Your access does not let you message this agent.");
  assert.equal(
    await button(page, /Answer|Rename|Away|Send/)
      .or(page.getByRole("checkbox"))
      .count(),
    0,
  );
});
