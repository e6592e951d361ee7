// What comes first in the list, what is put off, and what stays in sight.
import assert from "node:assert/strict";
import { test } from "node:test";
import { advanceClock, clockedBundle } from "../support/clock.js";
import { arrived, collect, connectAgent, ok, openAsk, ownServer, question, reply, review } from "../support/index.js";
import { askAlike, decide, headings } from "./asking.js";
import { becomes, button, gone, listed, openId, PHONE, ready, row, see, sharedBrowser } from "./browser.js";
import { proxyTo } from "./proxy.js";
import { agentStarter } from "./roster.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const snoozedIds = async () => ok(await server.api.get("/snoozes")).items.map(({ askId }) => askId);

test("blocked agents come first, then urgency counts, and then who has waited longest", async (t) => {
  const low = await openAsk(server.api, question({ urgency: "low" }));
  const normal = await openAsk(server.api);
  const high = await openAsk(server.api, review({ urgency: "high" }));
  const agent = await (await agentStarter(server))("shop");
  const stopped = await agent.ask();
  const input = question();
  (await connectAgent(server, { t })).call("ask_question", input);
  const waiting = (await arrived(server.api, input)).id;

  const page = await browser.open(t, server);
  await becomes(() => listed(page), [waiting, high, normal, stopped, low]);
  await see(row(page, high), "Urgent");
  await see(row(page, low), "Can wait");
  await agent.stop("I need an answer.");
  await becomes(() => listed(page), [stopped, waiting, high, normal, low]);
  await see(row(page, stopped), "Agent stopped");
  assert.deepEqual(await headings(page), ["Blocked on you 2", "Your turn 3"]);
});

test("rows go under their project or agent, and the browser remembers which", async (t) => {
  const ask = (project, agent) => openAsk(server.api, question({ project, agent }));
  const [shop, blog, shopAgain] = [await ask("shop", "ada"), await ask("blog", "bob"), await ask("Shop", "bob")];
  const [shared] = await askAlike(server.api, ["ada", "bob"], question({ project: "blog" }));
  const page = await browser.open(t, server);
  await page.getByLabel("Grouping").selectOption("project");
  await becomes(() => listed(page), [shop, shopAgain, blog, shared]);
  assert.deepEqual(await headings(page), ["shop 2", "blog 3"]);
  await page.keyboard.press("Shift+G");
  await page.reload();
  await becomes(() => headings(page), ["ada 1", "bob 2", "Several agents 2"]);
});

test("a snoozed group leaves every device, never opens by itself, and can be woken", async (t) => {
  const ids = await askAlike(server.api, ["ada", "bob"]);
  const other = await openAsk(server.api);
  const [desk, phone] = [await browser.open(t, server), await browser.open(t, server, { device: PHONE })];
  await ready(desk, ids[0]);
  await decide(desk, "s");
  await button(desk, "1 hour").waitFor();
  await desk.keyboard.press("2");
  await ready(desk, other);
  await becomes(() => listed(phone), [other]);
  assert.deepEqual([await desk.title(), (await snoozedIds()).sort()], ["(1) Loopback", ids.toSorted()]);

  await desk.goto(`${server.url}/w/default`);
  await ready(desk, other);
  await button(phone, "Snoozed 2").tap();
  await see(row(phone, ids[0]), "Until");
  await row(phone, ids[0]).tap();
  await see(phone, "Your reply goes to all 2");
  await button(phone, "Wake").tap();
  await becomes(() => listed(desk), [ids[0], other]);
});

test("ticked asks are snoozed until a time, which must be to come, and return when it has", async (t) => {
  const clocked = await ownServer(t, { LOOPBACK_BUNDLE: clockedBundle() });
  const ids = [await openAsk(clocked.api), await openAsk(clocked.api, review()), await openAsk(clocked.api)];
  const page = await browser.open(t, clocked, { timezoneId: "UTC" });
  for (const id of ids.slice(0, 2)) await row(page, id).getByRole("checkbox").check();
  await button(page, "Snooze 2 asks").click();
  const dialog = page.getByRole("dialog");
  async function until(hours) {
    await dialog.getByLabel("Or until").fill(new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 16));
    await button(dialog, "Snooze").click();
  }
  await until(-1);
  await see(dialog, "Choose a time within the coming year.");
  await until(3);
  await becomes(() => listed(page), [ids[2]]);
  assert.equal(openId(page), ids[2]);
  await becomes(async () => ok(await clocked.api.get("/snoozes")).items.length, 2);
  await advanceClock(clocked, 3 * 3_600_000);
  ok(await clocked.api.get("/snoozes"));
  await page.mouse.move(900, 700);
  await becomes(() => listed(page), ids);
});

for (const hours of [2, -2]) {
  test(`ages, snoozes and being away go by the server's clock, on a device that is ${hours} hours off`, async (t) => {
    const id = await openAsk(server.api);
    const page = await browser.open(t, server, { clock: true });
    await page.clock.setSystemTime(Date.now() + hours * 3_600_000);
    await page.reload();
    await ready(page, id);
    await see(page, "just now");
    const minutesTo = (at) => Math.round((Date.parse(at) - Date.now()) / 300_000) * 5;

    await button(page, "Snooze").click();
    await button(page, "15 minutes").click();
    await becomes(async () => ok(await server.api.get("/snoozes")).items.map(({ until }) => minutesTo(until)), [15]);
    await button(page, "Away").click();
    await button(page, "1 hour").click();
    await button(page, "Set away").click();
    await see(page, "Away until");
    assert.equal(minutesTo(ok(await server.api.get("/away")).away.until), 60);
  });
}

test("a snooze that does not reach the server says so, and a wake that was missed is caught up", async (t) => {
  const [first, second] = [await openAsk(server.api), await openAsk(server.api)];
  ok(await server.api.post("/snoozes", { askIds: [second], until: new Date(Date.now() + 3_600_000).toISOString() }));
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { origin: proxy.url });
  await button(page, "Snooze").click();
  await button(page, "4 hours").waitFor();
  proxy.down = true;
  proxy.cut();
  await button(page, "4 hours").click();
  await see(page, "Not snoozed. The server cannot be reached.");
  await becomes(() => listed(page), [first]);
  ok(await server.api.post("/snoozes", { askIds: [second] }));
  proxy.down = false;
  await becomes(() => listed(page), [first, second]);
});

test("an answer that nobody has collected stays in sight until it is collected or put away", async (t) => {
  const waiting = [await openAsk(server.api), await openAsk(server.api), await openAsk(server.api)];
  for (const id of waiting) await reply(server.api, id);
  for (let n = 0; n < 55; n++) await reply(server.api, await openAsk(server.api), { outcome: "dismissed" });
  const page = await browser.open(t, server);
  await becomes(() => headings(page), ["Not collected 3", "Recently closed "]);

  await collect(server.api, waiting[0]);
  await gone(row(page, waiting[0]));
  await page.keyboard.press("j");
  await button(page, "Put away").click();
  await gone(row(page, waiting[2]));
  await becomes(snoozedIds, [waiting[2]]);
  await page.reload();
  await button(page, "Put all away").click();
  await page.mouse.move(900, 700);
  await becomes(() => headings(page), ["Recently closed "]);
  assert.deepEqual((await collect(server.api, waiting[1])).reply.selected, ["Red"]);
});

test("an ask whose reply was refused stands above all others until the person has seen why", async (t) => {
  const [beaten, urgent] = [await openAsk(server.api), await openAsk(server.api, question({ urgency: "high" }))];
  const page = await browser.open(t, server, { ask: beaten, undo: 600, clock: true });
  await ready(page, beaten);
  await button(page, "Blue").click();
  await reply(server.api, beaten);
  await collect(server.api, beaten);
  await page.clock.fastForward(600_000);
  await becomes(() => headings(page), ["Not sent 1", "Your turn 1"]);
  await page.keyboard.press("k");
  await button(page, "Got it").click();
  await becomes(() => listed(page), [urgent, beaten]);
});
