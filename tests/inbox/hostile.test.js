// What an agent writes stays text. Each payload here only sets a marker.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import {
  briefing,
  markdown,
  ok,
  openAsk,
  putImage,
  question,
  readAsk,
  review,
  send,
  upload,
} from "../support/index.js";
import { becomes, button, see, sharedBrowser } from "./browser.js";
import { diffOf, freshSpace } from "./space.js";

const server = freshSpace();
const browser = sharedBrowser();

const MARK = "localStorage.marker=1";
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" onload="${MARK}"/>`;
const PAYLOADS = [`<img src=x onerror="${MARK}">`, `[link](javascript:${MARK})`, `<svg><script>${MARK}</script></svg>`];
const marker = (page) => page.evaluate(() => localStorage.marker);

// The policy is switched off for this test, so that the rendering has to be safe by itself.
test("script in a title, body, choice or file name never runs, even without the content security policy", async (t) => {
  const page = await browser.open(t, server, { bypassCSP: true });
  for (const payload of PAYLOADS) {
    const content = [
      markdown(`${payload}\n\n\`Vec<String>\` and Vec<String>`),
      { type: "code", code: `let v: Vec<String>; ${payload}`, language: payload, filename: payload },
      { type: "diff", diff: diffOf(payload) },
      { type: "image", uploadId: await upload(server.api), caption: payload },
    ];
    const common = { project: payload, agent: payload };
    const inputs = [
      question({
        ...common,
        question: payload,
        context: `\`\`\`${payload}\nx\n\`\`\``,
        options: [{ label: payload, description: payload }, { label: "No" }],
      }),
      briefing({
        ...common,
        title: payload,
        sections: [{ title: payload, points: [{ title: payload, detail: payload }] }],
      }),
      review({ ...common, title: payload, summary: payload, content }),
    ];
    for (const input of inputs) {
      await page.goto(`${server.url}/w/default/asks/${await openAsk(server.api, input)}`);
      await see(page.locator("article"), payload);
      assert.equal(
        await page.locator("article").locator("script, [onerror], img:not([src^='blob:']), .prose a").count(),
        0,
      );
    }
    await see(page, "Vec<String> and Vec<String>");
    await see(page.locator(".line"), `let v: Vec<String>; ${payload}`);
  }
  assert.equal(await marker(page), undefined);
});

test("a scripted SVG is not taken as an image, and does nothing when opened alone behind a PNG's first bytes", async (t) => {
  const ticket = () =>
    server.api.post("/agent/uploads", { contentType: "image/png" }).then((response) => ok(response, 201));
  assert.equal((await putImage(await ticket(), Buffer.from(SVG))).status, 422);
  const disguised = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.from(SVG)]);
  const uploadId = await upload(server.api, { bytes: disguised });
  const id = await openAsk(server.api, review({ content: [{ type: "image", uploadId }] }));

  const page = await browser.open(t, server, { ask: id });
  await see(page, "This image cannot be shown");
  await page.setExtraHTTPHeaders({ authorization: `Bearer ${server.token}` });
  await page.goto(`${server.url}/api/v1/files/${uploadId}`);
  await page.goto(server.url);
  assert.equal(await marker(page), undefined);
});

test("no remote image loads, links are safe, and the policy blocks what slips through", async (t) => {
  const hits = [];
  const other = createServer((request, response) => response.end(String(hits.push(request.url))));
  await once(other.listen(0, "127.0.0.1"), "listening");
  t.after(() => other.close().closeAllConnections());
  const remote = `http://127.0.0.1:${other.address().port}`;
  const context = `![chart](${remote}/a.png) <img src="${remote}/b.png"> [docs](${remote}/docs) [local](/api/v1/export) [data](data:text/html,x)`;
  const page = await browser.open(t, server, { ask: await openAsk(server.api, question({ context })) });

  const links = await page
    .locator(".prose a")
    .evaluateAll((all) => all.map((a) => [a.textContent, a.target, a.relList.contains("noreferrer")]));
  assert.deepEqual(links[0], ["Image not loaded: chart", "_blank", true]);
  assert.deepEqual(links.at(-1), ["docs", "_blank", true]);

  await page.evaluate((html) => {
    window.blocked = new Set();
    document.addEventListener("securitypolicyviolation", (event) => window.blocked.add(event.effectiveDirective));
    document.body.insertAdjacentHTML("beforeend", html);
  }, `<img src="${remote}/c.png" onerror="${MARK}">`);
  await becomes(() => page.evaluate(() => [...window.blocked].sort()), ["img-src", "script-src-attr"]);
  assert.deepEqual([hits, await marker(page)], [[], undefined]);
  assert.doesNotMatch((await send(server.url)).headers["content-security-policy"], /unsafe|\*|https?:/);
});

test("characters that reorder code are shown, not obeyed", async (t) => {
  const content = [{ type: "code", code: "if (admin \u202e) {" }];
  const page = await browser.open(t, server, { ask: await openAsk(server.api, review({ content })) });
  await page.locator('.line [data-code="U+202E"]').waitFor();
  assert.equal(await page.locator(".line").textContent(), "if (admin ) {");
});

test("Markdown nested too deep to draw is shown as written", async (t) => {
  const context = `${"> ".repeat(20_000)}the bottom`;
  const page = await browser.open(t, server, { ask: await openAsk(server.api, question({ context })) });
  await see(page, "cannot be drawn, so it is shown as written");
  await see(page.locator(".snippet"), "the bottom");
  await button(page, "Red").waitFor();
});

test("an ask that cannot be drawn says so, and can still be dismissed", async (t) => {
  const id = await openAsk(server.api);
  const page = await browser.blank(t);
  await page.route(`**/api/v1/asks/${id}`, async (route) =>
    route.fulfill({ json: { ...(await readAsk(server.api, id)), kind: "poll" } }),
  );
  await page.goto(ok(await server.api.post("/sign-ins", {}), 201).url);
  await see(page, "This ask cannot be drawn");
  await button(page, "Dismiss").click();
  await becomes(async () => (await readAsk(server.api, id)).status, "closed");
});
