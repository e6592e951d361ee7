// The inbox's three targets, measured in real Chromium on a real server. Run `make bench-inbox`.
import { cpus, loadavg } from "node:os";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { webhookReview } from "../../inbox/scripts/demo.ts";
import { launch, linkIs, newDevice, signIn } from "../../tests/inbox/browser.js";
import { openAsk, question, review, type Server, startServer } from "../../tests/support/index.js";
import { largeDiff } from "./large-diff.ts";
import { longestTask } from "./trace.ts";

const [FEW, MANY] = [50, 5_000];
const WARM_UP_MOVES = 5;
const MOVES = 40;
const SCROLL_STEP_PX = 400;

const browser = await launch();
const servers: Server[] = [];
const results: { measure: string; result: string; target: string; met: boolean }[] = [];

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

async function serverWith(asks: number): Promise<Server> {
  const server = await startServer({ LOOPBACK_ASKS_PER_MINUTE: "0" });
  servers.push(server);
  const context = "The **current** colour fails the contrast check in `Button.tsx`.";
  for (let made = 0; made < asks; made += 25) {
    await Promise.all(
      Array.from({ length: 25 }, (_, n) => openAsk(server.api, question({ context, project: `project-${n % 8}` }))),
    );
  }
  return server;
}

const newPage = async () => (await newDevice(browser, { serviceWorkers: "allow" })).newPage();

/** Every script that the page and its workers fetch, from an empty cache until the first ask shows. */
async function firstLoad(server: Server): Promise<void> {
  const page = await newPage();
  const scripts = new Set<string>();
  page.context().on("request", (request) => request.url().endsWith(".js") && scripts.add(request.url()));
  await signIn(page, server);
  await page.locator(".choice").first().waitFor();
  scripts.add(await page.evaluate(async () => (await navigator.serviceWorker.ready).active?.scriptURL ?? ""));
  const kilobytes = async () => {
    const sizes = [...scripts].map(async (url) => gzipSync(await (await fetch(url)).bytes()).length);
    return (await Promise.all(sizes)).reduce((sum, size) => sum + size) / 1000;
  };
  const first = await kilobytes();
  results.push({
    measure: "First load, gzipped JavaScript",
    result: `${first.toFixed(1)} KB`,
    target: "100 KB",
    met: first <= 100,
  });

  await page.goto(`${server.url}/w/default/asks/${await openAsk(server.api, webhookReview())}`);
  await page.locator(".hljs-keyword").first().waitFor();
  console.log(`Loaded on demand for the first diff: ${((await kilobytes()) - first).toFixed(1)} KB`);
  await page.context().close();
}

/** Presses a key, and gives the time until the other ask is in the page and laid out. */
function timeMove(page: Page, key: string): Promise<number> {
  return page.evaluate(async (key) => {
    const shown = () => document.querySelector("article .headline")?.textContent;
    const before = shown();
    const moved = new Promise<void>((resolve) => {
      const observer = new MutationObserver(() => {
        if (!shown() || shown() === before) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await moved;
    document.body.getBoundingClientRect();
    const elapsed = performance.now() - start;
    // A person's pace, which leaves time to paint and to fetch ahead.
    await new Promise((resolve) => setTimeout(resolve, 130));
    return elapsed;
  }, key);
}

async function moving(few: Server, many: Server): Promise<void> {
  const pages: Page[] = [];
  for (const server of [few, many]) {
    const page = await signIn(await newPage(), server);
    await page.locator(".choice").first().waitFor();
    pages.push(page);
  }
  // The two take turns, so that a busy moment on the machine costs both the same.
  async function compare(measure: string, keys: string[]): Promise<void> {
    const times = pages.map((): number[] => []);
    for (const key of keys) {
      for (const [side, page] of pages.entries()) {
        await page.locator(".choice[aria-disabled=false]").first().waitFor();
        times[side]?.push(await timeMove(page, key));
      }
    }
    const [small = 0, large = 0] = times.map((each) => median(each.slice(WARM_UP_MOVES)));
    const result = `${(large / small).toFixed(2)}× (${large.toFixed(1)} ms, ${small.toFixed(1)} ms)`;
    results.push({
      measure: `${measure}, ${MANY} open against ${FEW}`,
      result,
      target: "1.5×",
      met: large <= 1.5 * small,
    });
  }
  const presses = (key: string) => Array<string>(MOVES).fill(key);
  await compare("Next ask", [...presses("j"), ...presses("k")]);
  await compare("Answer and move on", presses("1"));
  for (const page of pages) await page.context().close();
}

async function scrolling(server: Server, layout: "Unified" | "Split"): Promise<void> {
  const ask = await openAsk(server.api, review({ content: [{ type: "diff", diff: largeDiff() }] }));
  const page = await signIn(await newPage(), server, { ask });
  await page.getByRole("button", { name: layout }).click();
  await page.locator(".hljs-keyword").first().waitFor();
  await linkIs(page, "connected");
  const scroller = page.locator(".ask-scroll");
  const { elapsedMs, cpuMs } = await longestTask(browser, page, () =>
    scroller.evaluate(async (element, step) => {
      while (element.scrollTop + element.clientHeight < element.scrollHeight - 1) {
        element.scrollTop += step;
        await new Promise(requestAnimationFrame);
      }
    }, SCROLL_STEP_PX),
  );
  await page.locator(".file").last().locator(".hljs-keyword").last().waitFor();
  const result = `${elapsedMs.toFixed(0)} ms (most CPU in one: ${cpuMs.toFixed(0)} ms)`;
  results.push({
    measure: `Longest task scrolling 256 KiB, ${layout.toLowerCase()}`,
    result,
    target: "100 ms",
    met: elapsedMs <= 100,
  });
  await page.context().close();
}

try {
  console.log(`Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0]?.model}`);
  const [few, many] = [await serverWith(FEW), await serverWith(MANY)];
  await moving(few, many);
  await firstLoad(few);
  await scrolling(few, "Unified");
  await scrolling(few, "Split");
  console.table(results);
  console.log(`Load average: ${loadavg()[0]?.toFixed(1)}`);
  process.exitCode = results.every(({ met }) => met) ? 0 : 1;
} finally {
  await browser.close();
  for (const server of servers) await server.dispose();
}
