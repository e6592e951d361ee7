import assert from "node:assert/strict";
import { test } from "node:test";
import {
  arrived,
  briefing,
  connectAgent,
  followUp,
  openAsk,
  ownServer,
  question,
  readAsk,
  reply,
  review,
  until,
} from "../support/index.js";
import { becomes, button, DEVICES, gone, listed, openId, PHONE, ready, row, see, sharedBrowser } from "./browser.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

test("asks are grouped by whose turn it is, blocked agents first, and the keys move through them", async (t) => {
  const theirs = await openAsk(server.api);
  await reply(server.api, theirs, followUp());
  const away = await openAsk(server.api, question({ project: "shop", agent: "fix/cart", expiresInSeconds: 7500 }));
  const input = question();
  (await connectAgent(server, { t })).call("ask_question", input);
  const blocked = (await arrived(server.api, input)).id;

  const page = await browser.open(t, server);
  await becomes(() => listed(page), [blocked, away, theirs]);
  assert.deepEqual(await page.locator(".group").allTextContents(), [
    "Blocked on you 1",
    "Your turn 1",
    "With the agent 1",
  ]);
  assert.match(await row(page, away).textContent(), /shop.*fix\/cart.*(now|\dm).*expires in 2h/);
  await ready(page, blocked);
  for (const [key, id] of [
    ["j", away],
    ["j", theirs],
    ["j", theirs],
    ["k", away],
  ]) {
    await page.keyboard.press(key);
    assert.equal(openId(page), id);
  }
  await page.keyboard.press("?");
  await see(page.getByRole("dialog"), "Next, previous ask");
  for (const key of ["e", "Escape"]) await page.keyboard.press(key);
  await gone(page.getByRole("dialog"));
  assert.equal(await page.title(), "(2) Loopback");
});

test("the list is filtered by project and by whose agent asked", async (t) => {
  const tokens = { ada: "ada-0123456789-abcdefghijklmnopqrstuvwxyz", bob: "bob-0123456789-abcdefghijklmnopqrstuvwxyz" };
  const team = await ownServer(t, { LOOPBACK_TOKENS: JSON.stringify(tokens) }, { token: tokens.ada });
  const mine = await openAsk(team.api, question({ project: "shop" }));
  const bobs = await openAsk(team.as(tokens.bob), question({ project: "shop" }));
  const other = await openAsk(team.api, question({ project: "blog" }));
  const page = await browser.open(t, team);
  await becomes(() => listed(page), [mine, bobs, other]);
  await page.getByLabel("Project").selectOption("shop");
  await becomes(() => listed(page), [mine, bobs]);
  await button(page, "Mine").click();
  await becomes(() => listed(page), [mine]);
});

test("history pages, search finds open and closed asks, and a link opens an old one", async (t) => {
  const oldest = await openAsk(server.api, question({ question: "Which Café sign?" }));
  await reply(server.api, oldest);
  for (let n = 0; n < 90; n++) await reply(server.api, await openAsk(server.api));
  const open = await openAsk(server.api, question({ question: "Paint the café door?" }));

  const page = await browser.open(t, server, { ask: oldest });
  await see(page.locator("article"), "Which Café sign?");
  await button(page, "History").click();
  await until(async () => {
    await page.locator(".rows").evaluate((rows) => rows.scrollTo(0, rows.scrollHeight));
    return row(page, oldest).isVisible();
  }, "the last page");
  assert.ok((await listed(page)).length < 40, "only the rows in view are drawn");

  for (const key of ["i", "/"]) await page.keyboard.press(key);
  await page.keyboard.type(" CAFÉ ");
  await becomes(() => listed(page), [open, oldest]);
  await page.keyboard.type('"OR nothing*');
  await see(page, "No ask matches.");
});

for (const device of DEVICES) {
  test(`ticked asks close together, on either turn, and that can be undone, at ${device.name} size`, async (t) => {
    const ids = [await openAsk(server.api), await openAsk(server.api, briefing()), await openAsk(server.api, review())];
    await reply(server.api, ids[2], followUp());
    const spared = await openAsk(server.api);
    const page = await browser.open(t, server, { device, undo: 600 });
    for (const id of ids) await row(page, id).getByRole("checkbox").check();
    await button(page, "Close 3").click();
    await button(page, "Undo").click();
    await becomes(() => page.title(), "(3) Loopback");

    await button(page, "Close 3").click();
    await see(page, "Closed 3 asks");
    await page.reload();
    const ends = async () =>
      (await Promise.all([...ids, spared].map((id) => readAsk(server.api, id)))).map(
        (ask) => ask.closedReason ?? ask.thread.at(-1)?.reply.outcome ?? "open",
      );
    await becomes(ends, ["dismissed", "dismissed", "abandoned", "open"]);
  });
}

test("on a phone, Back returns to the list", async (t) => {
  const [first, second] = [await openAsk(server.api), await openAsk(server.api)];
  const page = await browser.open(t, server, { device: PHONE });
  await row(page, first).tap();
  await button(page, "Next ask").tap();
  await ready(page, second);
  await page.goBack();
  await row(page, first).waitFor();
});
