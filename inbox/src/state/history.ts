// Closed asks, a page at a time, for the project and words in force.
import { signal } from "@preact/signals";
import { json, messageOf, queryString } from "../api/client.ts";
import type { AskPage, Summary } from "../api/types.ts";
import { summarize } from "./asks.ts";

const PAGE_SIZE = 40;

export interface History {
  filter: { project?: string; q?: string };
  asks: Summary[];
  state: "loading" | "more" | "complete" | "failed";
  nextBefore?: string;
  problem?: string;
}

export const history = signal<History>({ filter: {}, asks: [], state: "loading" });

export function restartHistory(filter: History["filter"]): void {
  history.value = { filter, asks: [], state: "loading" };
}

export async function loadHistoryPage(): Promise<void> {
  const before: History = { ...history.peek(), state: "loading" };
  history.value = before;
  let after: History;
  try {
    const query = queryString({ ...before.filter, before: before.nextBefore, limit: PAGE_SIZE });
    const { items, nextBefore } = await json<AskPage>("GET", `/asks${query}`);
    const asks = [...before.asks, ...items.map(summarize)];
    after = { filter: before.filter, asks, nextBefore, state: nextBefore ? "more" : "complete" };
  } catch (error) {
    after = { ...before, state: "failed", problem: messageOf(error) };
  }
  if (history.peek() === before) history.value = after;
}
