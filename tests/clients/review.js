// A review of this repository's own history, from a real Claude Code to the inbox in Chromium and back. Part of
// clients.js.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { succeeded } from "../cli/support.js";
import { button, DEVICES, fileIn, PHONE, sharedBrowser } from "../inbox/browser.js";
import { filesListed, gitIn, ROOT, unique } from "../support/index.js";
import { setUp } from "./scene.js";

const COMMITS = Math.min(50, gitIn(ROOT, "rev-list", "--count", "--first-parent", "HEAD") - 1);
const [BASE, RANGE] = [`HEAD~${COMMITS}`, `HEAD~${COMMITS}..HEAD`];

const browser = sharedBrowser();
const pathsIn = (folder, ...flags) =>
  gitIn(folder, "diff", "--name-only", "--no-renames", "-z", ...flags, RANGE)
    .split("\0")
    .filter(Boolean);

/** In the last source file that has both: a line only on the old side, and one of another number only on the new. */
function linesToCommentOn(folder) {
  for (const file of pathsIn(folder, "--diff-filter=M")
    .filter((path) => /\.(rs|ts|js)$/.test(path))
    .reverse()) {
    const [before, after] = [BASE, "HEAD"].map((commit) => gitIn(folder, "show", `${commit}:${file}`).split("\n"));
    const onlyIn = (lines, others, side) => {
      const isAlone = (text) => [...lines, ...others].filter((other) => other.includes(text.trim())).length === 1;
      const index = lines.findIndex((text) => text.trim().length > 20 && isAlone(text));
      return index >= 0 && { file, side, line: index + 1, quote: lines[index] };
    };
    const places = [onlyIn(before, after, "old"), onlyIn(after, before, "new")];
    if (places.every(Boolean) && places[0].line !== places[1].line) return places;
  }
  assert.fail("no source file has a removed line and an added one");
}

for (const device of DEVICES) {
  test(`claude-code has the last ${COMMITS} commits reviewed at ${device.name} size, and hears each comment's line`, async (t) => {
    const input = { title: unique("Recent work"), content: [{ type: "changes", base: RANGE }] };
    const scene = await setUp(t, "claude-code", () => [["request_review", input]]);
    const folder = join(scene.user.home, "project");
    rmSync(join(folder, "README"));
    gitIn(folder, "clone", "--quiet", ROOT, ".");
    const running = scene.headless();
    const { id, prompt } = await scene.user.waitingAsk(input.title);
    const listed = await filesListed(scene.user.api, id, prompt.content[0]);
    assert.deepEqual(
      listed.flatMap(({ oldPath, path }) => (oldPath ? [oldPath, path] : path)).sort(),
      pathsIn(folder).sort(),
    );

    const places = linesToCommentOn(folder);
    const page = await browser.open(t, scene.user, { device, ask: id });
    if (device === PHONE) await button(page, `${listed.length} files`).click();
    await page.getByLabel("Filter files").fill(places[0].file);
    await page.keyboard.press("Enter");
    for (const { file, side, quote } of places) {
      await button(fileIn(page, file).locator(".line", { hasText: quote }), /^Comment on/).click();
      await page.locator(".note textarea:focus").fill(`About the ${side} line`);
      await button(page, "Done").click();
    }
    const pictures = process.env.LOOPBACK_SCREENSHOTS;
    if (pictures) await page.screenshot({ path: `${pictures}/${device.name}-recent-work.png` });
    await button(page, "Request changes").click();

    const { messages } = JSON.parse(await scene.modelHears("About the new line"));
    const { content } = messages.flatMap((message) => message.content).findLast(({ type }) => type === "tool_result");
    const heard = JSON.parse((content[0].text ?? content).match(/^\{.*\}$/m)[0]).reply.comments;
    const bySide = (one, other) => other.side.localeCompare(one.side);
    assert.deepEqual(
      heard.sort(bySide),
      places.map((place) => ({ block: 0, ...place, text: `About the ${place.side} line` })),
    );
    succeeded(await running.done);
  });
}
