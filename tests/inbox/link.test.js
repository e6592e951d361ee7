// The live link on networks that misbehave.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connectAgent, ok, openAsk, ownServer, question, resultOf, until } from "../support/index.js";
import { becomes, button, gone, linkIs, listed, openId, row, see, sharedBrowser, stopClock } from "./browser.js";
import { proxyTo, startProxy } from "./proxy.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

test("a frozen page with a stalled socket catches up when it resumes, without waiting for its next ping", async (t) => {
  const [stays, leaves] = [await openAsk(server.api), await openAsk(server.api)];
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { origin: proxy.url, clock: true });
  await row(page, leaves).waitFor();

  // The page's clock stops, and is then given just two seconds.
  await stopClock(page);
  await linkIs(page, "connected");
  proxy.stall();
  const added = [await openAsk(server.api), await openAsk(server.api)];
  ok(await server.api.post("/agent/withdrawals", { askId: leaves }));
  const seen = proxy.requests.length;
  await page.clock.setSystemTime(Date.now() + 3_600_000);
  await page.clock.runFor(2000);

  await becomes(() => listed(page), [stays, ...added, leaves]);
  await see(row(page, leaves), "Withdrawn");
  await linkIs(page, "connected");
  await gone(page.locator(".banner"));
  const since = proxy.requests.slice(seen);
  assert.ok(
    since.some((line) => /^UPGRADE .*since=/.test(line)),
    "it resumes by cursor",
  );
  assert.ok(!since.some((line) => line.startsWith("GET /w/")), "it does not reload");
});

test("behind a proxy that buffers, refuses sockets and cuts idle links, an ask still shows and is answered", async (t) => {
  const proxy = await startProxy(t, { upgrades: false, buffered: true, idleMs: 4000 });
  const hidden = await ownServer(t, { LOOPBACK_PUBLIC_URL: proxy.url, LOOPBACK_LAP_MS: "300" });
  proxy.target = hidden.port;
  const page = await browser.open(t, hidden, { origin: proxy.url, live: false });
  await see(page, "Waiting for the first ask");

  const agent = await connectAgent({ url: proxy.url, token: hidden.token }, { t, headers: { "loopback-wait": "1" } });
  const input = question();
  const { state, askId, url } = resultOf(await agent.call("ask_question", input));
  assert.deepEqual([state, url], ["pending", `${proxy.url}/w/default/asks/${askId}`]);
  await see(page.locator("article"), input.question);
  assert.equal(openId(page), askId);
  await see(page, "Polling");

  await button(page, "Blue").click();
  const answer = await until(async () => resultOf(await agent.call("wait_for_reply", { askIds: [askId] })).reply);
  assert.deepEqual(answer.selected, ["Blue"]);
  await see(row(page, askId), "Answer delivered");
});

test("after ten failures it says so, and Retry connects", async (t) => {
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { origin: proxy.url, clock: true });
  await stopClock(page);
  proxy.down = true;
  proxy.cut();
  await until(
    async () => {
      await page.clock.runFor(5000);
      return page.getByText("Disconnected. The server cannot be reached.").isVisible();
    },
    "ten failures",
    120_000,
  );
  proxy.down = false;
  await button(page, "Retry").dispatchEvent("click");
  await linkIs(page, "connected");
});

test("an erased space empties the list", async (t) => {
  const id = await openAsk(server.api);
  const page = await browser.open(t, server, { ask: id });
  await server.api.delete("/space?confirm=default");
  await gone(row(page, id));
  await see(page, "There is no such ask");
});

test("the app can be installed, and opens with no network", async (t) => {
  const proxy = await proxyTo(t, server);
  const page = await browser.open(t, server, { origin: proxy.url, serviceWorkers: "allow" });
  await page.evaluate(() => navigator.serviceWorker.ready);
  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
    [],
  );
  assert.deepEqual((await devtools.send("Page.getAppManifest")).errors, []);

  proxy.down = true;
  await page.reload();
  await see(page, "Reconnecting");
  proxy.down = false;
  await see(page, "Waiting for the first ask");
});

test("the tab reports that the person is there, once, and that they have left", async (t) => {
  const page = await browser.blank(t);
  const frames = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => payload.includes("presence") && frames.push(JSON.parse(payload).active)),
  );
  await page.goto(ok(await server.api.post("/sign-ins", {}), 201).url);
  await linkIs(page, "connected");
  for (const key of ["j", "k", "j"]) await page.keyboard.press(key);
  await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await becomes(() => frames, [true, false]);
});
