// One person's draft on two devices.
import { test } from "node:test";
import { ok, openAsk, until } from "../support/index.js";
import { becomes, box, PHONE, sharedBrowser, stopClock } from "./browser.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const answerBox = (page) => box(page, "Your answer");
const shows = (page, text) => becomes(() => answerBox(page).inputValue(), text);
const focus = (page) => page.evaluate(() => dispatchEvent(new Event("focus")));
const onServer = (id, text) =>
  until(async () => (await server.api.get(`/asks/${id}/draft`)).text.includes(JSON.stringify(text)));

async function write(page, id, text) {
  await answerBox(page).fill(text);
  await onServer(id, text);
}

test("a tab hidden in mid-sentence does not cost another device its draft", async (t) => {
  const id = await openAsk(server.api);
  const desk = await browser.open(t, server, { ask: id, clock: true });
  await write(desk, id, "Blue");
  await stopClock(desk);
  const phone = await browser.open(t, server, { device: PHONE, ask: id });
  await shows(phone, "Blue");
  await write(phone, id, "Blue, as on the logo");

  await answerBox(desk).fill("Blue, but darker");
  await desk.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await onServer(id, "Blue, but darker");
  await focus(phone);
  await shows(phone, "Blue, but darker\n\nBlue, as on the logo");
});

test("a draft rewritten over several saves replaces the one it began from", async (t) => {
  const id = await openAsk(server.api);
  const desk = await browser.open(t, server, { ask: id });
  await write(desk, id, "Blue");
  const phone = await browser.open(t, server, { device: PHONE, ask: id });
  await shows(phone, "Blue");
  for (const texts of [
    ["Green", "Red"],
    ["Pink", "Grey"],
  ]) {
    for (const text of texts) await write(phone, id, text);
    await focus(desk);
    await shows(desk, texts.at(-1));
  }
});

test("drafts that name no edits open, from the browser and from the server", async (t) => {
  const id = await openAsk(server.api);
  const page = await browser.open(t, server, { ask: id });
  await write(page, id, "Blue");
  await page.goto(`${server.url}/icon.svg`);
  await page.evaluate(() => {
    const key = Object.keys(localStorage).find((name) => name.startsWith("loopback:draft:"));
    localStorage[key] = JSON.stringify({ draft: { text: "Here" }, turn: 0, revision: "a", savedAt: Date.now() });
  });
  ok(await server.api.put(`/asks/${id}/draft`, { draft: { text: "There" }, turn: 0, revision: "b", device: "c" }), 204);
  await page.goto(`${server.url}/w/default/asks/${id}`);
  await shows(page, "There\n\nHere");
});
