import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { arrived, collect, connectAgent, openAsk, png, question, readAsk, resultOf } from "../support/index.js";
import { becomes, box, button, DEVICES, gone, ready, row, see, sharedBrowser } from "./browser.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const replyTo = async (id) => (await readAsk(server.api, id)).thread[0]?.reply;

for (const device of DEVICES) {
  describe(`at ${device.name} size`, () => {
    test("a tap answers a waiting agent, and the inbox then says delivered", async (t) => {
      const agent = await connectAgent(server, { t });
      const input = question({ options: [{ label: "Red" }, { label: "Blue", recommended: true }] });
      const call = agent.call("ask_question", input);
      const { id } = await arrived(server.api, input);
      const page = await browser.open(t, server, { device });
      await see(row(page, id), "Agent waiting");
      assert.equal(await page.title(), "(1) Loopback");

      await row(page, id).getByRole("link").click();
      await button(page, "Blue Recommended").click();
      assert.deepEqual(resultOf(await call).reply, { outcome: "answered", selected: ["Blue"] });
      await see(row(page, id), "Answer delivered");
      assert.equal(await page.title(), "Loopback");
    });

    test("a question back is answered, and then the person answers in their own words", async (t) => {
      const agent = await connectAgent(server, { t });
      const input = question();
      const call = agent.call("ask_question", input);
      const { id } = await arrived(server.api, input);
      const page = await browser.open(t, server, { device, ask: id });
      await button(page, "Ask back").click();
      await see(page, "Write your question first.");
      await box(page, "Your answer").fill("For which page?");
      await button(page, "Ask back").click();
      assert.deepEqual(resultOf(await call).reply, { outcome: "follow_up", question: "For which page?" });

      const second = agent.call("answer_follow_up", { askId: id, answer: "The **home** page." });
      await see(row(page, id), "Agent waiting");
      if (device.hasTouch) await row(page, id).getByRole("link").tap();
      await see(page, "The home page.");
      assert.equal(await box(page, "Your answer").inputValue(), "");
      await box(page, "Your answer").fill("Green, then");
      await button(page, "Send answer").click();
      assert.deepEqual(resultOf(await second).reply, { outcome: "answered", selected: [], text: "Green, then" });
    });
  });
}

test("with the agent away an answer is saved, and delivered only once it is collected", async (t) => {
  const id = await openAsk(server.api, question({ multiple: true }));
  const page = await browser.open(t, server, { ask: id });
  await see(row(page, id), "Agent away");
  await ready(page, id);
  for (const key of ["2", "1", "Control+Enter"]) await page.keyboard.press(key);
  await see(row(page, id), "Answer saved");
  assert.deepEqual((await collect(server.api, id)).reply.selected, ["Red", "Blue"]);
  await see(row(page, id), "Answer delivered");
});

test("twenty asks are cleared with one key each", async (t) => {
  const ids = [];
  for (let n = 0; n < 20; n++) ids.push(await openAsk(server.api));
  const page = await browser.open(t, server);
  for (const [n, id] of ids.entries()) {
    await ready(page, id);
    await page.keyboard.press(["1", "2", "e"][n % 3]);
  }
  await see(page, "All clear");
  const given = async () =>
    (await Promise.all(ids.map(replyTo))).map((reply) => reply?.selected?.[0] ?? reply?.outcome);
  await becomes(
    given,
    ids.map((_, n) => ["Red", "Blue", "dismissed"][n % 3]),
  );
});

test("a one-tap answer can be undone, and goes by itself if it is not", async (t) => {
  const [first, second] = [await openAsk(server.api), await openAsk(server.api)];
  const page = await browser.open(t, server, { ask: first, undo: 600 });
  await button(page, "Red").click();
  await ready(page, second);
  await page.keyboard.press("z");
  await ready(page, first);
  assert.equal(await replyTo(first), undefined);

  await page.evaluate(() => localStorage.setItem("loopback:pref:undo", "0.3"));
  await page.reload();
  await button(page, "Blue").click();
  await becomes(async () => (await replyTo(first))?.selected, ["Blue"]);
});

test("an answer that is still held is sent when the tab closes", async (t) => {
  const id = await openAsk(server.api);
  const page = await browser.open(t, server, { ask: id, undo: 600 });
  await button(page, "Red").click();
  await see(page, "Undo");
  await page.goto("about:blank");
  await becomes(async () => (await replyTo(id))?.selected, ["Red"]);
});

test("images that are picked, pasted or dropped are shrunk, and reach the agent", async (t) => {
  const agent = await connectAgent(server, { t });
  const input = question();
  const call = agent.call("ask_question", input);
  const page = await browser.open(t, server, { ask: (await arrived(server.api, input)).id });
  const picker = page.locator("input[type=file]");
  await picker.setInputFiles({ name: "notes.png", mimeType: "image/png", buffer: Buffer.from("not a picture") });
  await see(page, "notes.png is not an image");

  const huge = png({ width: 2600, height: 1500, noise: true });
  assert.ok(huge.length > 10 * 2 ** 20, "over the server's limit");
  await picker.setInputFiles({ name: "huge.png", mimeType: "image/png", buffer: huge });
  await page.evaluate(
    (bytes) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], "shot.png", { type: "image/png" }));
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, bubbles: true }));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer: data, bubbles: true }));
    },
    [...png()],
  );
  await becomes(() => page.locator(".thumbnails img").count(), 3);
  const widths = () =>
    page
      .locator(".thumbnails img")
      .evaluateAll((all) => all.map((image) => image.naturalWidth > 0 && image.naturalWidth <= 2000));
  await becomes(widths, [true, true, true]);

  await button(page, "Send answer").click();
  const result = await call;
  assert.equal(resultOf(result).reply.images.length, 3);
  assert.equal(result.content.filter(({ type }) => type === "image").length, 3);
  await gone(page.locator(".thumbnails"));
});

test("a long screenshot reaches the agent at full size, in tiles and in order", async (t) => {
  const agent = await connectAgent(server, { t });
  const input = question();
  const call = agent.call("ask_question", input);
  const page = await browser.open(t, server, { ask: (await arrived(server.api, input)).id });
  const buffer = png({ width: 1440, height: 7000 });
  await page.locator("input[type=file]").setInputFiles({ name: "page.png", mimeType: "image/png", buffer });
  await see(page, "Cut into 4 tiles");
  await button(page, "Send answer").click();
  const images = (await call).content.filter(({ type }) => type === "image").map(({ data }) => data);
  // The picture grows greener from top to bottom.
  const tiles = await page.evaluate(async (all) => {
    const read = async (data) => {
      const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(data), (char) => char.charCodeAt(0))]));
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(bitmap, 0, 1 - bitmap.height);
      return [bitmap.width, Math.round(context.getImageData(0, 0, 1, 1).data[1] / 64)];
    };
    return Promise.all(all.map(read));
  }, images);
  assert.deepEqual(
    tiles,
    [1, 2, 3, 4].map((quarter) => [1440, quarter]),
  );
});

test("a question's content is shown above its choices", async (t) => {
  const content = [
    { type: "markdown", text: "The **first** sketch" },
    { type: "code", code: "let second = 2;" },
  ];
  const page = await browser.open(t, server, { ask: await openAsk(server.api, question({ content })) });
  await see(page.locator("article"), /The first sketch.*let second = 2;.*Red/s);
});
