import { setTimeout as sleep } from "node:timers/promises";
import type { Pending } from "../client.ts";

/** One of the products under comparison, with nothing running until its first agent joins. */
export type Contender = AsyncDisposable & {
  /** Adds an agent, and resolves once it could call a tool. Its function asks, and resolves when the person can see it. */
  join(): Promise<() => Promise<Omit<Pending, "id">>>;
  /** The processes that it has started. */
  pids(): number[];
};

let lastPort = 20_000;
/** Every port is free in the benchmark's own network namespace. */
export const nextPort = () => ++lastPort;

/** Neither peer listens until its first tool call. Polls a URL until its JSON satisfies `accept`. */
export async function polled<Body>(url: string, accept: (body: Body) => boolean): Promise<Body> {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(20)) {
    const response = await fetch(url).catch(() => undefined);
    const body = (await response?.json()) as Body;
    if (response?.ok && accept(body)) return body;
  }
  throw new Error(`${url} never showed the ask`);
}
