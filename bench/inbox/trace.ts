import type { Browser, Page } from "playwright-core";

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds by the clock, and on a processor. */
  dur?: number;
  tdur?: number;
}

/** The longest task on the page's main thread during `work`. On a busy machine only its CPU time means much. */
export async function longestTask(browser: Browser, page: Page, work: () => Promise<unknown>) {
  await browser.startTracing(page, { categories: ["devtools.timeline", "disabled-by-default-devtools.timeline"] });
  await work();
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
  const main = events.find(({ name }) => name === "FireAnimationFrame");
  const tasks = events.filter(({ name, pid, tid }) => name === "RunTask" && pid === main?.pid && tid === main.tid);
  if (tasks.length === 0) throw new Error("The trace holds no task of the page.");
  const longestMs = (field: "dur" | "tdur") => tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000;
  return { elapsedMs: longestMs("dur"), cpuMs: longestMs("tdur") };
}
