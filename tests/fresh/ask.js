// node tests/fresh/ask.js FILE
// With only what `make run` printed, which FILE holds, an agent asks and the person answers in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { button, launch, newDevice } from "../inbox/browser.js";
import { connectAgent, question, RED, resultOf } from "../support/index.js";

const printed = readFileSync(process.argv[2], "utf8");
const [link] = printed.match(/http:\S+#code=\S+/);
const [url] = printed.match(/http:\S+\/mcp/);
const [, token] = printed.match(/Authorization: Bearer (\S+)/);

const browser = await launch();
try {
  const page = await (await newDevice(browser)).newPage();
  await page.goto(link);
  const agent = await connectAgent({ url, token });
  const input = question();
  const call = agent.call("ask_question", input);
  await page.locator("[data-ask]", { hasText: input.question }).getByRole("link").click();
  await button(page, "Red").click();
  assert.deepEqual(resultOf(await call).reply, RED);
  await agent.close();
  console.log("An agent asked, and had the answer that was given in the inbox.");
} finally {
  await browser.close();
}
