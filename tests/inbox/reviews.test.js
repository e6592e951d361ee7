import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  arrived,
  connectAgent,
  markdown,
  openAsk,
  readAsk,
  resultOf,
  review,
  textOf,
  upload,
} from "../support/index.js";
import {
  becomes,
  box,
  button,
  checkScreen,
  comment,
  DEVICES,
  fileIn,
  gone,
  highlight,
  ready,
  row,
  see,
  sharedBrowser,
} from "./browser.js";
import { diffBlock, diffOf, freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

async function approvedComments(page, id) {
  await button(page, "Approve").click();
  await becomes(async () => (await readAsk(server.api, id)).status, "closed");
  return (await readAsk(server.api, id)).thread[0].reply.comments;
}
const write = (page, text) => page.locator(".note textarea:focus").fill(text);

for (const device of DEVICES) {
  describe(`at ${device.name} size`, () => {
    test("an approval carries its line comments, the half-typed one too", async (t) => {
      const agent = await connectAgent(server, { t });
      const input = review({ content: [markdown("Raises the limit."), diffBlock("a.js", "b.js")] });
      const call = agent.call("request_review", input);
      const page = await browser.open(t, server, { device, ask: (await arrived(server.api, input)).id });
      await comment(page, "a.js", "added line 2", "Why 20?");
      await comment(page, "a.js", "removed line 2", "Ten was measured.");
      await comment(page, "b.js", "added line 4", "Is this log stil", { done: false });
      await see(page, "3 comments to send");
      await button(page, "Approve").click();

      const result = await call;
      assert.deepEqual(resultOf(result).reply, {
        outcome: "approved",
        comments: [
          { block: 1, file: "a.js", side: "new", line: 2, quote: "  const limit = 20;", text: "Why 20?" },
          { block: 1, file: "a.js", side: "old", line: 2, quote: "  const limit = 10;", text: "Ten was measured." },
          { block: 1, file: "b.js", side: "new", line: 4, quote: "  log(taken.length);", text: "Is this log stil" },
        ],
      });
      assert.match(textOf(result), /const limit = 20;[\s\S]*Why 20\?/);
    });

    test("a revision shows what changed, beside the earlier comments", async (t) => {
      const agent = await connectAgent(server, { t });
      const input = review({ content: [diffBlock("a.js", "b.js")] });
      const call = agent.call("request_review", input);
      const { id } = await arrived(server.api, input);
      const page = await browser.open(t, server, { device, ask: id });
      await button(page, "Request changes").click();
      await see(page, "Say what should change");
      await comment(page, "a.js", "added line 2", "Make it 50.");
      await button(page, "Request changes").click();
      assert.equal(resultOf(await call).reply.outcome, "changes_requested");

      const next = review({ revises: id, content: [{ type: "diff", diff: diffOf("a.js", 50) + diffOf("b.js") }] });
      const secondCall = agent.call("request_review", next);
      await row(page, (await arrived(server.api, next)).id)
        .getByRole("link")
        .click();
      const changes = page.locator(".last-round");
      await see(changes, "1 part changed, 1 the same");
      assert.deepEqual(await changes.locator(".line.del, .line.add").allTextContents(), [
        "  const limit = 20;",
        "  const limit = 50;",
      ]);
      await see(changes.locator(".line.del + .notes"), "Make it 50.");
      await button(page, "Approve").click();
      assert.deepEqual(resultOf(await secondCall).reply, { outcome: "approved" });
    });
  });
}

test("a range is chosen by dragging, by Shift-click or by keyboard", async (t) => {
  const id = await openAsk(server.api, review({ content: [diffBlock("a.js", "b.js", "c.js")] }));
  const page = await browser.open(t, server, { ask: id });
  const gutter = (file, line) => button(fileIn(page, file), `Comment on ${line}`);
  await gutter("a.js", "line 1").waitFor();
  for (const key of ["c", "ArrowDown", "ArrowDown", "Shift+ArrowDown", "Enter"]) await page.keyboard.press(key);
  await write(page, "keys");
  await page.keyboard.press("Escape");
  await gutter("b.js", "line 3").dragTo(gutter("b.js", "line 5"));
  await write(page, "drag");
  await gutter("c.js", "line 1").click();
  await write(page, "shift");
  await gutter("c.js", "line 3").click({ modifiers: ["Shift"] });

  const comments = await approvedComments(page, id);
  assert.deepEqual(
    comments.map(({ file, line, endLine, text }) => [file, line, endLine, text]),
    [
      ["a.js", 2, 3, "keys"],
      ["b.js", 3, 5, "drag"],
      ["c.js", 1, 3, "shift"],
    ],
  );
  assert.equal(comments[0].quote, "  const limit = 20;\n  const taken = items.slice(0, limit);");
});

test("comments go on selected text, a line of code and an image", async (t) => {
  const content = [
    markdown("# Plan\r\n\r\n- Copy the table\r\n- Drop the old index at once\r\n"),
    { type: "code", filename: "run.py", code: "import os\nos.remove(path)\n" },
    { type: "image", uploadId: await upload(server.api), caption: "After" },
    diffBlock("a.js"),
  ];
  const id = await openAsk(server.api, review({ content }));
  const page = await browser.open(t, server, { ask: id });
  await fileIn(page, "run.py").locator(".hljs-keyword").waitFor();
  await becomes(() => page.getByAltText("Image: After").evaluate((image) => image.naturalWidth), 32);

  await highlight(page, "the old index");
  await button(page, "Comment").click();
  await write(page, "Keep it a week");
  await comment(page, "run.py", "line 2", "Check first");
  await button(page, "Comment on this image").click();
  await write(page, "Too dark");
  await page.keyboard.press("Escape");
  await fileIn(page, "a.js").locator(".hljs-keyword").first().waitFor();
  await highlight(page, "slice");
  await page.keyboard.press("c");
  await write(page, "Or splice?");

  assert.deepEqual(await approvedComments(page, id), [
    { block: 0, line: 4, quote: "the old index", text: "Keep it a week" },
    { block: 1, file: "run.py", line: 2, quote: "os.remove(path)", text: "Check first" },
    { block: 2, text: "Too dark" },
    { block: 3, file: "a.js", side: "new", line: 3, quote: "slice", text: "Or splice?" },
  ]);
});

test("a diff splits, marks changed words and folds, and comments go with a question back", async (t) => {
  const id = await openAsk(server.api, review({ content: [diffBlock("a.js", "b.js")] }));
  const page = await browser.open(t, server, { ask: id });
  await ready(page, id);
  const file = fileIn(page, "a.js");
  await button(page, "Split").click();
  await becomes(() => file.locator(".pair").nth(1).locator(".changed").allTextContents(), ["10", "20"]);
  await comment(page, "a.js", "old line 3", "Was this slow?");
  await button(file, "a.js").click();
  await gone(file.locator(".lines"));

  await box(page, "Note to the agent").fill("Did you measure it?");
  await page.keyboard.press("Control+Shift+Enter");
  await becomes(async () => (await readAsk(server.api, id)).status, "awaiting_agent");
  const { question, comments } = (await readAsk(server.api, id)).thread[0].reply;
  assert.deepEqual([question, comments.map(({ side, line }) => [side, line])], ["Did you measure it?", [["old", 3]]]);
});

test("an unruly diff shows every file, and labels what it cannot draw", async (t) => {
  const odd = [
    `diff --git a/long.js b/long.js\n--- a/long.js\n+++ b/long.js\n@@ -1 +1 @@\n-short\n+${"x=1;".repeat(25_000)}\n`,
    "diff --git a/logo.png b/logo.png\nindex 1234567..89abcde 100644\nBinary files a/logo.png and b/logo.png differ\n",
    "diff --git a/before.txt b/after.txt\nsimilarity index 100%\nrename from before.txt\nrename to after.txt\n",
    "diff --git a/dos.bat b/dos.bat\n--- a/dos.bat\n+++ b/dos.bat\n@@ -1,2 +1,2 @@\n echo on\r\n-echo old\r\n+echo new\r\n",
    diffOf("cut.js").split("\n").slice(0, 7).join("\n").concat("\n"),
  ];
  const plain = Array.from({ length: 295 }, (_, n) => diffOf(`src/file${n}.js`));
  const fences = markdown("````md\n```js\ninner()\n```\n````\n\nAfter the fence.");
  const id = await openAsk(
    server.api,
    review({ content: [fences, { type: "diff", diff: [...odd, ...plain].join("") }] }),
  );
  const page = await browser.open(t, server, { ask: id });

  await see(page, "300 files");
  assert.equal(await page.locator(".snippet code").textContent(), "```js\ninner()\n```");
  await see(page.locator(".prose p"), "After the fence.");
  await see(fileIn(page, "long.js"), "show all 100,000 characters");
  await see(fileIn(page, "logo.png"), "Binary file");
  await see(fileIn(page, "after.txt"), "before.txt →");
  await fileIn(page, "cut.js").scrollIntoViewIfNeeded();
  await becomes(() => fileIn(page, "dos.bat").locator(".line").allTextContents(), ["echo on", "echo old", "echo new"]);
  await see(fileIn(page, "cut.js"), "cut off");

  const seen = new Set();
  await becomes(async () => {
    for (const name of await page.locator(".file-name").allTextContents()) seen.add(name);
    await page
      .locator(".file")
      .last()
      .evaluate((last) => last.scrollIntoView());
    return seen.size;
  }, 300);
  await button(page.getByRole("navigation", { name: "Files" }), /^file294.js/).click();
  await comment(page, "src/file294.js", "added line 4", "Last one");
  assert.equal((await approvedComments(page, id))[0].file, "src/file294.js");
});

test("changes outside any hunk are shown as written, and take comments where they stand", async (t) => {
  const diff = ["a", "b"].map((name) => `diff --git a/${name} b/${name}\n-old ${name}\n+new ${name}`).join("\n");
  const id = await openAsk(server.api, review({ content: [{ type: "diff", diff }] }));
  const page = await browser.open(t, server, { ask: id });
  await becomes(() => page.locator(".line").allTextContents(), diff.split("\n"));
  await comment(page, "", "line 6", "Why?");
  await see(page.locator(".line:has-text('+new b') + .notes"), "Why?");
});

test("a long diff keeps only part of itself drawn, and a comment left behind stays at its line", async (t) => {
  const lines = Array.from({ length: 1500 }, (_, n) => `+row ${n + 1}\n`).join("");
  const content = [{ type: "diff", filename: "rows.txt", diff: `@@ -0,0 +1,1500 @@\n${lines}` }];
  const page = await browser.open(t, server, { ask: await openAsk(server.api, review({ content })) });
  await comment(page, "rows.txt", "added line 2", "Second row");
  for (let line = 100; line <= 1500; line += 100) {
    await page.locator(".ask-scroll").evaluate((scroller, top) => scroller.scrollTo(0, top), line * 20);
    await page.locator(`[data-line="${line}"]`).waitFor();
  }
  assert.ok((await page.locator(".line").count()) < 1000);
  await see(page.locator('[data-line="2"] + .notes'), "Second row");
});

test("a pasted commit shows its message, a merge's marks and a change of mode", async (t) => {
  const diff = [
    `commit ${"a".repeat(40)}\nAuthor: A <a@example.com>\n\n    Join both\n`,
    "diff --cc n.txt\nindex 1111111,2222222..3333333\n--- a/n.txt\n+++ b/n.txt",
    "@@@ -30,1 -30,1 +30,1 @@@\n- ours\n -theirs\n++merged",
    "diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n",
  ].join("\n");
  const id = await openAsk(server.api, review({ content: [{ type: "diff", diff }] }));
  const page = await browser.open(t, server, { ask: id });
  await see(page, "2 files");
  await see(page.locator(".file.message .line"), "Join both");
  await see(fileIn(page, "run.sh"), "100644 → 100755");
  const merge = fileIn(page, "n.txt");
  const signs = (all) => all.map((code) => getComputedStyle(code, "::before").content);
  assert.deepEqual(await merge.locator(".line code").evaluateAll(signs), ['"- "', '" -"', '"++"']);
  await checkScreen(page, DEVICES[0], "merge");
  await button(merge, "Comment on removed line 30").dragTo(button(merge, "Comment on added line 30"));
  await write(page, "Why neither?");
  const [{ spans }] = await approvedComments(page, id);
  assert.deepEqual(
    spans.map(({ side, line, quote }) => [side, line, quote]),
    [
      ["old", 30, "ours\ntheirs"],
      ["new", 30, "merged"],
    ],
  );
});
