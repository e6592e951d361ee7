// The inbox's targets, measured in real Chromium on a real server. Run `make bench-inbox`,
// or this file with the names of some of its parts.
import { cpus, loadavg } from "node:os";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { webhookReview } from "../../inbox/scripts/demo.ts";
import { launch, linkIs, newDevice, signIn } from "../../tests/inbox/browser.js";
import { changesBlock, openAsk, question, review, type Server, sleep, startServer } from "../../tests/support/index.js";
import { largeDiff } from "./large-diff.ts";
import { changedFiles } from "./large-review.ts";
import { longestTask } from "./trace.ts";

const [FEW, MANY] = [50, 5_000];
const WARM_UP_MOVES = 5;
const MOVES = 40;
const SCROLL_STEP_PX = 400;
const REVIEW_FILES = 2_000;
const OPENINGS = 15;

const browser = await launch();
const servers: Server[] = [];
const results: { measure: string; result: string; target: string; met: boolean }[] = [];

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

function recordRatio(measure: string, largeMs: number, smallMs: number): void {
  const result = `${(largeMs / smallMs).toFixed(2)}× (${largeMs.toFixed(1)} ms, ${smallMs.toFixed(1)} ms)`;
  results.push({ measure, result, target: "1.5×", met: largeMs <= 1.5 * smallMs });
}

async function recordLongestTask(doing: string, page: Page, work: () => Promise<unknown>): Promise<void> {
  const { elapsedMs, cpuMs } = await longestTask(browser, page, work);
  const result = `${elapsedMs.toFixed(0)} ms (most CPU in one: ${cpuMs.toFixed(0)} ms)`;
  results.push({ measure: `Longest task ${doing}`, result, target: "100 ms", met: elapsedMs <= 100 });
}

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

/** Presses keys, and gives the time until the other ask is in the page and laid out. */
function timeMove(page: Page, keys: string[]): Promise<number> {
  return page.evaluate(async (keys) => {
    const shown = () => document.querySelector("article .headline")?.textContent;
    const before = shown();
    const moved = new Promise<void>((resolve, reject) => {
      setTimeout(() => reject(new Error(`${keys.join(", ")} opened no other ask.`)), 10_000);
      const observer = new MutationObserver(() => {
        if (!shown() || shown() === before) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    const start = performance.now();
    for (const key of keys) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await moved;
    document.body.getBoundingClientRect();
    const elapsed = performance.now() - start;
    // A person's pace, which leaves time to paint and to fetch ahead.
    await new Promise((resolve) => setTimeout(resolve, 130));
    return elapsed;
  }, keys);
}

async function moving(few: Server, many: Server): Promise<void> {
  const pages: Page[] = [];
  for (const server of [few, many]) {
    const page = await signIn(await newPage(), server);
    await page.locator(".choice").first().waitFor();
    pages.push(page);
  }
  // The two take turns, so that a busy moment on the machine costs both the same.
  async function compare(measure: string, moves: string[][]): Promise<void> {
    const times = pages.map((): number[] => []);
    for (const keys of moves) {
      for (const [side, page] of pages.entries()) {
        await page.locator(".choice[aria-disabled=false]").first().waitFor();
        times[side]?.push(await timeMove(page, keys));
      }
    }
    const [small = 0, large = 0] = times.map((each) => median(each.slice(WARM_UP_MOVES)));
    recordRatio(`${measure}, ${MANY} open against ${FEW}`, large, small);
  }
  const presses = (...keys: string[]) => Array<string[]>(MOVES).fill(keys);
  await compare("Next ask", [...presses("j"), ...presses("k")]);
  // A digit that follows letters at once is taken for typing, and one alone is held for a moment unless Enter follows.
  await sleep(1_000);
  await compare("Answer and move on", presses("1", "Enter"));
  for (const page of pages) await page.context().close();
}

async function scrolling(server: Server, layout: "Unified" | "Split"): Promise<void> {
  const ask = await openAsk(server.api, review({ content: [{ type: "diff", diff: largeDiff() }] }));
  const page = await signIn(await newPage(), server, { ask });
  await page.getByRole("button", { name: layout }).click();
  await page.locator(".hljs-keyword").first().waitFor();
  await linkIs(page, "connected");
  const scroller = page.locator(".ask-scroll");
  await recordLongestTask(`scrolling 256 KiB, ${layout.toLowerCase()}`, page, () =>
    scroller.evaluate(async (element, step) => {
      while (element.scrollTop + element.clientHeight < element.scrollHeight - 1) {
        element.scrollTop += step;
        await new Promise(requestAnimationFrame);
      }
    }, SCROLL_STEP_PX),
  );
  await page.locator(".file").last().locator(".hljs-keyword").last().waitFor();
  await page.context().close();
}

/** Clicks an ask in the list of a page that has just loaded, and gives the time until a changed line is laid out. */
async function timeOpening(page: Page, server: Server, ask: string): Promise<number> {
  await page.goto(`${server.url}/w/default`);
  await linkIs(page, "connected");
  await page.locator(".choice").first().waitFor();
  return page.locator(`[data-ask="${ask}"] a`).evaluate(async (link: HTMLElement) => {
    const start = performance.now();
    link.click();
    while (!document.querySelector(".line.add")) await new Promise(requestAnimationFrame);
    document.body.getBoundingClientRect();
    return performance.now() - start;
  });
}

/** Scrolls, jumps far, filters, folds and comments, as a person might. */
async function readThrough(page: Page): Promise<void> {
  const scrollFrames = (frames: number, step: number) =>
    page.locator(".ask-scroll").evaluate(
      async (element, [frames = 0, step = 0]) => {
        for (let frame = 0; frame < frames; frame++) {
          element.scrollTop += step;
          await new Promise(requestAnimationFrame);
        }
      },
      [frames, step],
    );
  const list = page.locator(".block .file-list");
  await scrollFrames(200, SCROLL_STEP_PX);
  await scrollFrames(30, 40_000);
  await list.locator("input[type=search]").pressSequentially("module1987", { delay: 60 });
  await list.locator(".notice button").click();
  await list.locator(".tree-rows").evaluate((rows) => rows.scrollTo(0, rows.scrollHeight));
  await list.locator(".tree-row[title$='module1999.ts']").click();
  await list.locator("[data-file$='module1999.ts'] .add button.gutter").first().click();
  await page.keyboard.type("Why a pool?", { delay: 60 });
  await list.locator("[data-file$='module1999.ts'] .viewed-tick").click();
  await list.locator(".diff-bar .icon-button").click();
  await scrollFrames(30, -SCROLL_STEP_PX);
}

async function largeReview(): Promise<void> {
  const server = await serverWith(0);
  await openAsk(server.api, question());
  const files = changedFiles(REVIEW_FILES);
  const askFor = async (shown: typeof files, revises?: string) =>
    openAsk(server.api, review({ revises, content: [await changesBlock(server.api, shown)] }));
  const asks = [await askFor(files.slice(0, 1)), await askFor(files)];
  const page = await signIn(await newPage(), server);
  const times = asks.map((): number[] => []);
  for (let opening = 0; opening <= OPENINGS; opening++) {
    for (const [side, ask] of asks.entries()) times[side]?.push(await timeOpening(page, server, ask));
  }
  // The first opening fetches the scripts.
  const [small = 0, large = 0] = times.map((each) => median(each.slice(1)));
  recordRatio(`First file shown, ${REVIEW_FILES} files against 1`, large, small);

  const [, first = ""] = asks;
  await recordLongestTask(`opening ${REVIEW_FILES} files`, page, () => timeOpening(page, server, first));
  await recordLongestTask(`reading ${REVIEW_FILES} files`, page, () => readThrough(page));
  const revised = files.map((file, n) => (n % 10 ? file : { ...file, new: `// Revised.\n${file.new}` }));
  const second = await askFor(revised, first);
  await recordLongestTask("opening their second round", page, async () => {
    await timeOpening(page, server, second);
    await page.locator(".block .diff-bar .summary .muted").waitFor();
  });
  await page.context().close();
}

const PARTS: Record<string, () => Promise<void>> = {
  moving: async () => moving(await serverWith(FEW), await serverWith(MANY)),
  load: async () => firstLoad(await serverWith(FEW)),
  async scrolling() {
    const server = await serverWith(FEW);
    for (const layout of ["Unified", "Split"] as const) await scrolling(server, layout);
  },
  review: largeReview,
};

try {
  console.log(`Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0]?.model}`);
  const named = process.argv.slice(2);
  for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
    const part = PARTS[name];
    if (!part) throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
    await part();
  }
  console.table(results);
  console.log(`Load average: ${loadavg()[0]?.toFixed(1)}`);
  process.exitCode = results.every(({ met }) => met) ? 0 : 1;
} finally {
  await browser.close();
  for (const server of servers) await server.dispose();
}
