// Markdown, diagrams and files from a disk, as the person sees them and comments on them.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { briefing, fileBlock, markdown, openAsk, png, question, readAsk, review } from "../support/index.js";
import {
  becomes,
  button,
  checkScreen,
  comment,
  DEVICES,
  fileIn,
  gone,
  PHONE,
  ready,
  row,
  see,
  sharedBrowser,
} from "./browser.js";
import { freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const widthOf = (image) => image.evaluate((each) => each.naturalWidth);
const image = (width) => ({ bytes: png({ width }), kind: "image", contentType: "image/png" });
const mermaid = (code) => `\`\`\`mermaid\n${code}\n\`\`\``;
const diagrams = (page) => page.locator(".diagram img");
const drawnDiagrams = (page) => diagrams(page).evaluateAll((all) => all.filter((each) => each.naturalWidth).length);

async function openReview(t, content, options) {
  const id = await openAsk(server.api, review({ content }));
  const page = await browser.open(t, server, { ask: id, ...options });
  await ready(page, id);
  return { id, page };
}

async function write(page, text) {
  await page.locator(".note textarea:focus").fill(text);
  await button(page, "Done").click();
}

/** Approves, and gives each comment's text with its file and lines. */
async function placesSent(page, id) {
  await button(page, "Approve").click();
  await becomes(async () => (await readAsk(server.api, id)).status, "closed");
  const { comments } = (await readAsk(server.api, id)).thread[0].reply;
  return Object.fromEntries(
    comments.map(({ text, file, line, endLine }) => [text, [file, line, endLine].filter(Boolean).join(" ")]),
  );
}

test("a question reads as written, on its page and in the list", async (t) => {
  const text = String.raw`Remove src/__init__.py and build/*/*.log in C:\app\.cache? Is 2**3**4 ok, or rm *a*?`;
  const id = await openAsk(server.api, question({ question: `**Mind:** ${text}`, context: "if x:\n    y()" }));
  const page = await browser.open(t, server, { ask: id });
  assert.equal(await page.locator("article .prose p").first().innerText(), `Mind: ${text}`);
  assert.equal(await page.locator(".context p").innerText(), "if x:\n    y()");
  assert.equal(await row(page, id).locator(".row-title").innerText(), `Mind: ${text}`);
});

test("characters with no width are shown, and a flag is left whole", async (t) => {
  const wales = "\u{1f3f4}\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
  const context = `ad\u200bmin ${wales} ok\u{e0041}`;
  const page = await browser.open(t, server, { ask: await openAsk(server.api, question({ context })) });
  const codes = await page.locator(".context .unseen").evaluateAll((all) => all.map(({ dataset }) => dataset.code));
  assert.deepEqual(codes, ["U+200B", "U+E0041"]);
});

test("every Markdown field shows its source", async (t) => {
  const [one, two] = ["**one**", "**two**"];
  const page = await browser.open(t, server);
  for (const input of [
    question({ question: one, context: two }),
    review({ summary: one, content: [markdown(two)] }),
    review({ summary: one, content: [await fileBlock(server.api, "a.md", two)] }),
    briefing({ summary: one, sections: [{ points: [{ title: "Point", detail: two }] }] }),
  ]) {
    await page.goto(`${server.url}/w/default/asks/${await openAsk(server.api, input)}`);
    const [article, toggles] = [page.locator("article"), button(page, "Markdown source")];
    await becomes(() => article.locator(".prose strong").allTextContents(), ["one", "two"]);
    for (const toggle of await toggles.all()) await toggle.click();
    for (const source of [one, two]) await see(article, source);
    await toggles.first().click();
    await gone(article.getByText(one));
  }
});

/** Highlights from the `nth` place of one word in the ask's content to the end of the next place of another. */
function highlightFrom(page, word, nth, last = word) {
  return page.locator("[data-block]").evaluate(
    (block, [first, skipped, closing]) => {
      const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
      const places = [];
      while (walker.nextNode()) {
        const node = walker.currentNode;
        if (node.parentElement.closest(".note")) continue;
        for (const { 0: text, index } of node.data.matchAll(/\w+/g)) places.push({ node, text, index });
      }
      const start = places.filter(({ text }) => text === first)[skipped];
      const end = places.slice(places.indexOf(start)).find(({ text }) => text === closing);
      getSelection().setBaseAndExtent(start.node, start.index, end.node, end.index + closing.length);
    },
    [word, nth, last],
  );
}

test("a comment on selected words lands on their lines, however often they recur", async (t) => {
  const text = [
    ...["---", "step: drop", "---", "[drop]: https://a.test", ""],
    ...["1. drop it", "1. **drop** it", "   - [x] drop it", "1. drop it", ""],
    ...["| a | b |", "|---|---|", "| drop | 1 |", "| drop | 2 |", ""],
    ...["```text", "drop", "", "drop", "```", "", "> keep", "> drop", "", "the end", "of it"],
  ].join("\r\n");
  const lines = [2, 4, 6, 7, 8, 9, 13, 14, 17, 19, 23];
  for (const [block, file] of [
    [markdown(text), ""],
    [await fileBlock(server.api, "a.md", text), "a.md "],
  ]) {
    const { id, page } = await openReview(t, [block]);
    await see(page, "the end");
    for (const [nth, line] of lines.entries()) {
      await highlightFrom(page, "drop", nth);
      await page.keyboard.press("c");
      await write(page, `On ${line}`);
    }
    await highlightFrom(page, "drop", 10, "end");
    await page.keyboard.press("c");
    await write(page, "Across");
    const expected = Object.fromEntries(lines.map((line) => [`On ${line}`, `${file}${line}`]));
    assert.deepEqual(await placesSent(page, id), { ...expected, Across: `${file}23 25` });
  }
});

describe("a diagram", () => {
  const KINDS = [
    "flowchart LR\n  A[Agent] -->|asks| B{Open?} --> C[(Store)]",
    "sequenceDiagram\n  Person->>Worker: reply\n  rect rgb(240,248,255)\n  Worker->>Space: store\n  end",
    "classDiagram\n  Ask <|-- Review",
    "stateDiagram-v2\n  [*] --> Open",
    "erDiagram\n  ASK ||--o{ ENTRY : has",
    "gantt\n  dateFormat YYYY-MM-DD\n  Parser :2026-01-01, 10d",
    'pie\n  "Build" : 60\n  "Test" : 40',
  ];

  for (const device of DEVICES) {
    test(`of each common kind is drawn whole at ${device.name} size, within the content security policy`, async (t) => {
      const { id, page } = await openReview(t, [markdown(KINDS.map(mermaid).join("\n\n"))], { device });
      await page.addInitScript(() => {
        window.blocked = [];
        document.addEventListener("securitypolicyviolation", (event) => window.blocked.push(event.effectiveDirective));
      });
      await page.reload();
      await ready(page, id);
      await becomes(() => drawnDiagrams(page), KINDS.length);
      assert.deepEqual(await page.evaluate(() => window.blocked), []);
      const cutOff = (all) => all.filter((each) => each.scrollWidth > each.clientWidth).length;
      assert.equal(await page.locator(".diagram-scroll").evaluateAll(cutOff), 0);
      await checkScreen(page, device, "diagrams");
      await button(page, "Enlarge the diagram").first().click();
      await becomes(() => page.locator(".diagram-scroll").evaluateAll(cutOff), 1);
      await button(page, "Diagram source").first().click();
      await see(page, "B{Open?}");
    });
  }

  test("costs nothing until one is shown, not even in the offline copy", async (t) => {
    const id = await openAsk(server.api, question({ context: "```js\nrun()\n```" }));
    const page = await browser.open(t, server, { ask: id, serviceWorkers: "allow" });
    const fetched = [];
    page.context().on("request", (request) => fetched.push(request.url()));
    await page.evaluate(() => navigator.serviceWorker.ready);
    await page.reload();
    await page.locator(".hljs-title").waitFor();
    const kept = () =>
      page.evaluate(async () => (await (await caches.open("loopback-shell")).keys()).map(({ url }) => url));
    assert.doesNotMatch([...fetched, ...(await kept())].join(), /mermaid/);

    await page.goto(
      `${server.url}/w/default/asks/${await openAsk(server.api, question({ context: mermaid(KINDS[0]) }))}`,
    );
    await becomes(() => drawnDiagrams(page), 1);
    assert.match((await kept()).join(), /mermaid/);
  });

  test("runs no script and has no link, even without the content security policy", async (t) => {
    const mark = "localStorage.marker=1";
    const code = `%%{init: {"securityLevel": "loose"}}%%
flowchart LR
  A["<img src='${server.url}/from-diagram' onerror='${mark}'>"] --> B --> C
  click A "javascript:${mark}"
  click B "${server.url}/from-diagram"
  click C call eval("${mark}")`;
    const page = await browser.open(t, server, { bypassCSP: true });
    const fetched = [];
    page.context().on("request", (request) => fetched.push(request.url()));
    await page.goto(`${server.url}/w/default/asks/${await openAsk(server.api, question({ context: mermaid(code) }))}`);
    await becomes(() => drawnDiagrams(page), 1);
    await diagrams(page).click();
    assert.equal(await page.locator(".diagram").locator("a, script, svg:not(.lucide)").count(), 0);
    assert.equal(await page.evaluate(() => localStorage.marker), undefined);
    assert.doesNotMatch(fetched.join(), /from-diagram/);
  });

  test("that cannot be drawn shows its source and says why, at no cost to the next", async (t) => {
    const codes = ["flowchart LR\n  A[oops -->", "just words", KINDS[0]];
    const { page } = await openReview(t, [markdown(codes.map(mermaid).join("\n\n"))]);
    await becomes(() => drawnDiagrams(page), 1);
    await see(page, /cannot be drawn, so it is shown as written\. Error at line 2/);
    await see(page, "names no kind of diagram");
    assert.deepEqual(await page.locator(".diagram pre").allTextContents(), codes.slice(0, 2));

    await page.route("**/mermaid.worker-*", (route) => route.abort());
    await page.reload();
    await see(page, "What draws it did not load");
    await becomes(() => page.locator(".diagram pre").allTextContents(), codes);
  });
});

describe("a file", () => {
  const WRAPPED = "This line was wrapped by an editor that knew nothing of the width of\nthe screen.";
  const PLAN = `\ufeff---\r\ntitle: Move\r\n---\r\n# Plan\r\n\r\n![Chart](./img/a%20b.png) ![Lost](lost.png)\n\n${WRAPPED}\n`;

  for (const device of DEVICES) {
    test(`of each kind is named, shown and commented on at ${device.name} size`, async (t) => {
      const content = [
        await fileBlock(server.api, "docs/plan.md", PLAN, [{ path: "img/a b.png", new: image(40) }]),
        await fileBlock(server.api, "run.py", Buffer.from("import os\n# caf\xe9\n", "latin1")),
        { ...(await fileBlock(server.api, "after.png", image(50))), caption: "After" },
        await fileBlock(server.api, "a.bin", { bytes: "\0a", kind: "binary" }),
        await fileBlock(server.api, "dump.sql", { bytes: "", kind: "too_large", size: 60_000_000 }),
        await fileBlock(server.api, "empty.txt", ""),
      ];
      const { id, page } = await openReview(t, content, { device });
      const plan = fileIn(page, "docs/plan.md");
      await becomes(() => widthOf(plan.getByAltText("Image: Chart")), 40);
      await see(plan, "![Lost](lost.png)");
      assert.equal(await plan.locator("dl").innerText(), "title\nMove");
      assert.equal(await plan.locator("p").last().innerText(), WRAPPED.replace("\n", " "));
      await see(fileIn(page, "run.py"), String.raw`caf\xE9`);
      await becomes(() => widthOf(fileIn(page, "after.png").getByAltText("Image: After")), 50);
      await see(fileIn(page, "a.bin"), "This file is not text, so it is not shown: 2 bytes.");
      await see(fileIn(page, "dump.sql"), "This file is too large to show: 60,000,000 bytes.");
      await see(fileIn(page, "empty.txt"), "This file is empty.");
      await checkScreen(page, device, "files");

      for (const [place, text] of [
        ["docs/plan.md", "All of it"],
        ["line 8 of docs/plan.md", "A paragraph"],
        ["after.png", "An image"],
      ]) {
        await button(page, `Comment on ${place}`).click();
        await write(page, text);
      }
      await comment(page, "run.py", "line 2", "Code");
      await button(page, "Markdown source").click();
      await comment(page, "docs/plan.md", "line 4", "Source");
      await becomes(() => page.locator(".note").count(), 5);
      assert.deepEqual(await placesSent(page, id), {
        "All of it": "docs/plan.md",
        "A paragraph": "docs/plan.md 8 9",
        "An image": "after.png",
        Code: "run.py 2",
        Source: "docs/plan.md 4",
      });
    });
  }

  test("that does not load says so, and can be tried again", async (t) => {
    const id = await openAsk(server.api, review({ content: [await fileBlock(server.api, "a.md", "The text")] }));
    const page = await browser.open(t, server, { device: PHONE });
    await page.route("**/blobs/*", (route) => route.abort());
    await page.goto(`${server.url}/w/default/asks/${id}`);
    await see(fileIn(page, "a.md"), "This file did not load");
    await page.unroute("**/blobs/*");
    await button(page, "Try again").click();
    await see(fileIn(page, "a.md"), "The text");
  });
});
