import assert from "node:assert/strict";
import { test } from "node:test";
import { arrived, briefing, connectAgent, ok, openAsk, png, readAsk, responded, resultOf } from "../support/index.js";
import { becomes, box, button, DEVICES, PHONE, ready, row, see, sharedBrowser } from "./browser.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const states = (page) => page.locator(".point-head .tag").allTextContents();

for (const device of DEVICES) {
  test(`a briefing goes back and forth until every point is resolved, at ${device.name} size`, async (t) => {
    const agent = await connectAgent(server, { t });
    const input = briefing();
    const call = agent.call("send_briefing", input);
    const { id } = await arrived(server.api, input);
    const page = await browser.open(t, server, { device, ask: id });
    await button(page, "Resolve point 1").click();
    await button(page, "Send").click();
    await see(page, "resolve the 2 open points");
    await button(page, "Write a reply to point 2").click();
    await box(page, "Reply to point 2").fill("How large is it?");
    await button(page, "Send").click();
    assert.deepEqual(resultOf(await call).reply.points, [
      { point: "1", resolved: true },
      { point: "2", text: "How large is it?" },
    ]);

    const answers = [{ point: "2", answer: "Two layers.", points: [{ title: "Memory" }, { title: "Disk" }] }];
    const second = agent.call("answer_briefing", { askId: id, answers });
    await see(row(page, id), "Agent waiting");
    await row(page, id).getByRole("link").click();
    await becomes(() => states(page), ["Resolved", "Needs you", "Needs you", "Needs you", "Needs you"]);
    await button(page, "Next point").click();
    await see(page.locator(".point.current"), "Memory");
    await button(page, "Resolve point 2").click();
    await see(page, "4 of 5 resolved");
    await button(page, "Resolve the rest").click();
    await button(page, "Finish").click();
    assert.equal(resultOf(await second).status, "closed");
  });
}

test("a briefing is worked through by keyboard, and resolving the rest spares a reply", async (t) => {
  const id = await openAsk(server.api, briefing());
  const page = await browser.open(t, server, { ask: id });
  await ready(page, id);
  for (const key of ["y", "r"]) await page.keyboard.press(key);
  await box(page, "Reply to point 2").pressSequentially("Any risk?");
  for (const key of ["Escape", "Shift+Y"]) await page.keyboard.press(key);
  await becomes(() => states(page), ["Resolved", "Reply ready", "Resolved"]);
  await page.keyboard.press("Control+Enter");
  await becomes(async () => (await readAsk(server.api, id)).status, "awaiting_agent");
});

test("a question asked after resolving the rest stays a question, and images keep their point", async (t) => {
  const id = await openAsk(server.api, briefing());
  const page = await browser.open(t, server, { ask: id });
  const point = (number) => page.locator(`[data-point="${number}"]`);
  async function pasteAt(number) {
    await button(page, `Write a reply to point ${number}`).click();
    await box(page, `Reply to point ${number}`).evaluate(
      (field, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
      },
      [...png()],
    );
  }
  await button(page, "Resolve the rest").click();
  await see(page, "Ends the briefing");
  await pasteAt(2);
  await box(page, "Reply to point 2").fill("Why this?");
  await pasteAt(3);
  for (const number of [2, 3]) await point(number).locator("img").waitFor();
  await see(page, "The agent will answer 2 points");
  await button(page, "Resolve point 2").click();
  await see(point(2), "goes as a closing note");
  await button(page, "Resolve point 2").click();
  await button(page, "Send").click();

  await becomes(async () => (await readAsk(server.api, id)).status, "awaiting_agent");
  const { points, images } = (await readAsk(server.api, id)).thread[0].reply;
  assert.deepEqual(points, [
    { point: "1", resolved: true },
    { point: "2", text: "Why this?", images: [images[0]] },
    { point: "3", text: "See the image.", images: [images[1]] },
  ]);
  await row(page, id).getByRole("link").click();
  for (const number of [2, 3]) await point(number).locator(".entry img").waitFor();
  assert.equal(await page.locator("article img").count(), 2);
});

/** A briefing whose thread has no room for another long entry, on the turn of `whose`. */
async function fullBriefing(whose) {
  const id = await openAsk(server.api, briefing());
  const ask = (text) => server.api.post(`/asks/${id}/reply`, responded({ point: "1", text }));
  const answer = (kibibytes) =>
    server.api.put("/agent/briefing-answers", {
      askId: id,
      waitSeconds: 0,
      answers: [
        { point: "1", answer: `${kibibytes}`, content: [{ type: "code", code: "x".repeat(kibibytes * 1024) }] },
      ],
    });
  for (const kibibytes of [250, 251, 252, 253]) {
    ok(await ask("More?"));
    ok(await answer(kibibytes));
  }
  if (whose === "person") ok(await ask("word ".repeat(4000)), 422);
  else {
    ok(await ask("More?"));
    ok(await answer(100), 422);
  }
  return id;
}

for (const [whose, buttons, ending] of [
  ["agent", [/^Close/], "abandoned"],
  ["person", [/^Dismiss/], "dismissed"],
  ["person", ["Resolve the rest", "Finish"], "responded"],
]) {
  test(`a briefing with a full thread can be ended on the ${whose}'s turn, as ${ending}`, async (t) => {
    const id = await fullBriefing(whose);
    const page = await browser.open(t, server, { device: PHONE, ask: id });
    for (const name of buttons) await button(page, name).click();
    await becomes(async () => (await readAsk(server.api, id)).status, "closed");
    const { closedReason, thread } = await readAsk(server.api, id);
    assert.equal(closedReason ?? thread.at(-1).reply.outcome, ending);
  });
}
