// The review page with files from a disk.
import assert from "node:assert/strict";
import { test } from "node:test";
import { changesBlock, hashOf, markdown, openAsk, png, readAsk, reply, review } from "../support/index.js";
import {
  becomes,
  box,
  button,
  checkScreen,
  comment,
  DEVICES,
  fileIn,
  gone,
  PHONE,
  see,
  sharedBrowser,
} from "./browser.js";
import { freshSpace, numberedText } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const BASE = numberedText();
const changed = (path, edits) => {
  const lines = Object.keys(edits).length;
  return { path, old: BASE, new: numberedText((all) => Object.assign(all, edits)), added: lines, removed: lines };
};
const ask = async (files, fields) =>
  openAsk(server.api, review({ content: [await changesBlock(server.api, files)], ...fields }));
const open = async (t, files, options) => {
  const id = await ask(files);
  return { id, page: await browser.open(t, server, { ask: id, ...options }) };
};
const write = (page, text) => page.locator(".note textarea:focus").fill(text);
const changedLines = (scope) => scope.locator(".line.del, .line.add").allTextContents();
const tick = (page, name) => page.getByRole("checkbox", { name: `Viewed ${name}` });

async function sentComments(page, id) {
  await button(page, "Request changes").click();
  await becomes(async () => (await readAsk(server.api, id)).thread.length, 1);
  return (await readAsk(server.api, id)).thread[0].reply.comments;
}

for (const device of DEVICES) {
  test(`every kind of change is shown for what it is, at ${device.name} size`, async (t) => {
    const image = (width) => ({ bytes: png({ width }), kind: "image", contentType: "image/png" });
    const { page } = await open(
      t,
      [
        { path: "Cargo.lock", old: "v1\n", new: "v2\n", added: 1, removed: 1, generated: true },
        { path: "big.csv", old: "a\n", new: { bytes: "stands in", kind: "too_large", size: 60_000_000 } },
        { path: "data.bin", new: { bytes: Buffer.from([0, 1]), kind: "binary" } },
        { path: "dos.bat", old: "one\ntwo\n", new: "one\r\ntwo", added: 2, removed: 2 },
        { path: "latest", new: { bytes: "../etc/target", kind: "link", mode: "120000" } },
        { path: "logo.png", old: image(20), new: image(40) },
        { path: "src/after.txt", oldPath: "src/before.txt", old: BASE, new: { bytes: BASE, mode: "100755" } },
      ],
      { device },
    );
    const file = async (name) => {
      await fileIn(page, name).scrollIntoViewIfNeeded();
      return fileIn(page, name);
    };
    await see(await file("big.csv"), "60,000,000 bytes, too large to show");
    await see(await file("data.bin"), "A binary file of 2 bytes");
    await see(await file("dos.bat"), "No newline at end of file (new side)");
    assert.equal(await fileIn(page, "dos.bat").locator(".add [data-code=CR]").count(), 1);
    await see(await file("latest"), "A symbolic link");
    await see(await file("latest"), "../etc/target");
    const pictures = (await file("logo.png")).locator("img");
    await becomes(() => pictures.evaluateAll((all) => all.map((each) => each.naturalWidth)), [20, 40]);
    await see(await file("src/after.txt"), "src/before.txt →");
    await see(await file("src/after.txt"), "to 100755 (executable)");
    await checkScreen(page, device, "changes");

    assert.deepEqual(
      [await changedLines(fileIn(page, "big.csv")), await changedLines(fileIn(page, "Cargo.lock"))],
      [[], []],
    );
    await button(fileIn(page, "Cargo.lock"), "Cargo.lock").click();
    await becomes(() => changedLines(fileIn(page, "Cargo.lock")), ["v1", "v2"]);
  });

  test(`the tree leads to any of 600 files, and only those near are fetched, at ${device.name} size`, async (t) => {
    const files = Array.from({ length: 600 }, (_, n) =>
      changed(`pkg${Math.floor(n / 100)}/file${n}.txt`, { 9: `in ${n}` }),
    );
    const { page, id } = await open(t, files, { device });
    await see(page, "in 0");
    if (device === PHONE) await button(page, "600 files").click();
    const tree = page.getByRole("navigation", { name: "Files" });
    for (const folder of ["pkg0", "pkg1", "pkg2", "pkg3"]) await button(tree, new RegExp(`^${folder}`)).click();
    await button(tree, /^file405.txt/).click();
    await see(page, "in 405");
    const topFile = () =>
      page.evaluate(() => document.elementFromPoint(innerWidth - 150, 200).closest(".file")?.dataset.file);
    await becomes(topFile, "pkg4/file405.txt");
    await comment(page, "pkg4/file405.txt", "added line 10", "Here");
    const fetched = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
    const wasFetched = (n) => fetched.some((url) => url.endsWith(hashOf(files[n].new)));
    assert.deepEqual([0, 200, 405, 599].map(wasFetched), [true, false, true, false]);

    if (device === PHONE) await button(page, "600 files").click();
    await page.getByLabel("Filter files").fill("FILE599");
    await page.keyboard.press("Enter");
    await see(page, "The filter hides 599 files");
    await see(page, "in 599");
    assert.deepEqual(
      (await sentComments(page, id)).map(({ file, line }) => [file, line]),
      [["pkg4/file405.txt", 10]],
    );
  });
}

test("context expands to the whole file, and a comment there keeps its line on show", async (t) => {
  const { page } = await open(t, [changed("a.txt", { 29: "thirty" })]);
  const lines = () => page.locator(".line").count();
  await becomes(lines, 8);
  await button(page, "Show the previous 20 lines").click();
  await becomes(lines, 28);
  await button(page, "Show all of a.txt").click();
  await comment(page, "a.txt", "line 1", "Far from the change");
  await page.reload();
  await see(page.locator("[data-line='1'] + .notes"), "Far from the change");
});

test("hidden whitespace is counted, and a file that did not load can be tried again", async (t) => {
  const id = await ask([changed("a.txt", { 9: "    line 10", 10: "eleven" })]);
  const page = await browser.open(t, server);
  await page.route(`**/blobs/${hashOf(BASE)}`, (route) => route.abort());
  await page.goto(`${server.url}/w/default/asks/${id}`);
  await see(page, "This file did not load");
  await page.unrouteAll();
  await button(page, "Try again").click();
  await becomes(() => changedLines(page), ["line 10", "line 11", "    line 10", "eleven"]);
  await button(page, "Hide whitespace").click();
  await see(page, "whitespace is hidden in 1 line");
  assert.deepEqual(await changedLines(page), ["line 11", "eleven"]);
});

test("a suggestion starts from the whole lines, survives a reload and is sent exactly", async (t) => {
  const { page, id } = await open(t, [changed("a.txt", { 9: "\tten  ", 10: "eleven" })]);
  const gutter = (line) => button(page, `Comment on ${line}`);
  await gutter("added line 10").dragTo(gutter("added line 11"));
  await button(page, "Suggest a change").click();
  assert.equal(await box(page, "Suggested replacement").inputValue(), "\tten  \neleven");
  const suggestion = '\t"ten" ```  \n\n';
  await box(page, "Suggested replacement").fill(suggestion);
  await comment(page, "a.txt", "line 12", "Not needed", { done: false });
  await button(page, "Suggest a change").click();
  await box(page, "Suggested replacement").fill("");
  await gutter("removed line 10").click();
  assert.equal(await button(page, "Suggest a change").count(), 0);
  await page.reload();
  await see(page, "Suggested: delete these lines");
  const comments = await sentComments(page, id);
  assert.deepEqual(
    comments.map((each) => [each.line, each.endLine, each.suggestion]),
    [
      [10, 11, suggestion],
      [12, undefined, ""],
    ],
  );
});

test("a drag over removed lines and a selection across files give all that was chosen", async (t) => {
  const { page, id } = await open(t, [
    changed("a.txt", { 9: "ten" }),
    { path: "a.zip", new: { bytes: "\0", kind: "binary" } },
    changed("b.txt", { 0: "first" }),
  ]);
  const gutter = (line) => button(fileIn(page, "a.txt"), `Comment on ${line}`);
  await see(page, "first");
  await gutter("line 9").dragTo(gutter("removed line 10"));
  await write(page, "Dragged");
  await page.keyboard.press("Escape");
  await page.evaluate(() => {
    const textOf = (selector) =>
      document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT).nextNode();
    getSelection().setBaseAndExtent(
      textOf("[data-file='a.txt'] [data-line='12']"),
      5,
      textOf("[data-file='b.txt'] .add"),
      3,
    );
  });
  await button(page, "Comment").click();
  await write(page, "Selected");
  await page.reload();
  await see(page, "Selected");
  const chosen = ({ spans }) => spans.map(({ file, side, line, endLine, quote }) => [file, side, line, endLine, quote]);
  assert.deepEqual((await sentComments(page, id)).map(chosen), [
    [
      ["a.txt", "new", 9, undefined, "line 9"],
      ["a.txt", "old", 10, undefined, "line 10"],
    ],
    [
      ["a.txt", "new", 12, 13, "12\nline 13"],
      ["a.zip", undefined, undefined, undefined, undefined],
      ["b.txt", "old", 1, undefined, "line 1"],
      ["b.txt", "new", 1, undefined, "fir"],
    ],
  ]);
});

test("on a phone, a second tap corrects the first, and More lines makes a range", async (t) => {
  const { page, id } = await open(t, [changed("a.txt", { 9: "ten" })], { device: PHONE });
  await button(page, "Comment on line 7").tap();
  await button(page, "Comment on line 8").tap();
  await write(page, "One line");
  await button(page, "Done").tap();
  await button(page, "Comment on line 11").tap();
  await button(page, "More lines").tap();
  await see(page, "Tap the line at the other end");
  await page.getByText("line 13", { exact: true }).tap();
  await see(page, "lines 11–13");
  await checkScreen(page, PHONE, "range");
  await page.getByText("line 12", { exact: true }).tap();
  await box(page, "Comment on a.txt, lines 11–12").fill("Two lines");
  assert.deepEqual(
    (await sentComments(page, id)).map(({ line, endLine }) => [line, endLine]),
    [
      [8, undefined],
      [11, 12],
    ],
  );
});

test("a later round keeps ticks and all earlier comments, and takes comments on what changed", async (t) => {
  const same = changed("same.txt", { 4: "five" });
  const { page, id: first } = await open(t, [changed("a.txt", { 9: "ten", 19: "twenty" }), same]);
  for (const name of ["a.txt", "same.txt"]) await tick(page, name).check();
  await gone(page.locator(".lines"));
  const on = (line, quote, text) => ({ block: 0, file: "a.txt", side: "new", line, quote, text });
  const object = (id, ...comments) => reply(server.api, id, { outcome: "changes_requested", comments });
  await object(first, on(10, "ten", "Louder"), on(20, "twenty", "Why twenty?"));
  const second = await ask([changed("a.txt", { 9: "TEN", 19: "twenty" }), same], { revises: first });
  await object(second, on(10, "TEN", "Too loud"));
  const content = [
    markdown("Third try."),
    await changesBlock(server.api, [changed("a.txt", { 9: "Ten\nmore", 19: "twenty" }), same]),
  ];
  const third = await openAsk(server.api, review({ revises: second, content }));

  await page.goto(`${server.url}/w/default/asks/${third}`);
  const since = page.locator(".last-round");
  await see(since, "2 parts changed, 1 the same");
  const changes = since.locator("[data-file='a.txt']");
  await becomes(() => changedLines(changes), ["TEN", "Ten", "more"]);
  await see(changes.locator(".del + .notes"), "Too loud");
  await becomes(() => Promise.all(["a.txt", "same.txt"].map((name) => tick(page, name).isChecked())), [false, true]);
  const full = fileIn(page, "a.txt");
  await full.scrollIntoViewIfNeeded();
  await see(full.locator(".add[data-line='21'] + .notes"), "Why twenty?");
  assert.deepEqual(await full.locator("[data-outdated] .words").allTextContents(), ["Louder", "Too loud"]);

  await button(changes, "Comment on added line 11").click();
  await write(page, "On the new");
  await button(changes, "Comment on removed line 10").click();
  await write(page, "On the old");
  await page.reload();
  await see(changes.locator(".del + .notes"), "On the old");
  await see(full.locator(".add[data-line='11'] + .notes"), "On the new");
  assert.deepEqual(await sentComments(page, third), [
    { block: 1, file: "a.txt", side: "new", line: 11, quote: "more", text: "On the new" },
    { block: 1, file: "a.txt", side: "old", line: 10, quote: "TEN", text: "On the old", round: second },
  ]);
});

test("an unsent comment on a removed brace is marked outdated in a revision that keeps the brace", async (t) => {
  const source = (...names) => names.map((name) => `function ${name}() {\n  work("${name}");\n}\n\n`).join("");
  const without = (...kept) => [{ path: "f.js", old: source("a", "b", "c", "d"), new: source(...kept) }];
  const { page, id: first } = await open(t, without("a", "c", "d"));
  await comment(page, "f.js", "removed line 7", "Keep b");
  const second = await ask(without("a", "b", "d"), { revises: first });
  await page.goto(`${server.url}/w/default/asks/${second}`);
  await button(page, "Use in this round").click();
  await see(page.locator(".note[data-outdated]"), "Keep b");
  assert.deepEqual(await sentComments(page, second), [
    { block: 0, file: "f.js", side: "old", quote: "}", text: "Keep b", round: first },
  ]);
});
