// Which rows the list shows, in what order. Nothing here depends on which ask is open,
// so moving between asks costs the same however many there are.

import { computed, effect, signal, untracked } from "@preact/signals";
import type { Summary } from "../api/types.ts";
import { foldForSearch } from "../lib/text.ts";
import { agentOf } from "./agents.ts";
import { epoch, summaries } from "./asks.ts";
import { history, loadHistoryPage, restartHistory } from "./history.ts";
import { outgoing } from "./outbox.ts";
import { session } from "./session.ts";

const RECENT_SHOWN = 5;
const SEARCH_AFTER_MS = 200;

export type Row = { key: string; heading: string; size?: number } | { key: string; ask: Summary };

export const tab = signal<"inbox" | "history">("inbox");
export const query = signal("");
export const project = signal("");
export const mineOnly = signal(false);
export const ticked = signal<ReadonlySet<string>>(new Set());

const words = computed(() => foldForSearch(query.value).split(/\s+/).filter(Boolean));
export const searching = computed(() => words.value.length > 0);
export const filtering = computed(() => searching.value || project.value !== "" || mineOnly.value);
export const showsHistory = computed(() => tab.value === "history" || searching.value);

export const needsPerson = (ask: Summary): boolean => ask.status === "awaiting_human" && !outgoing.value.has(ask.id);

export const yourTurnCount = computed(() => {
  let total = 0;
  for (const ask of summaries().values()) if (needsPerson(ask)) total += 1;
  return total;
});

export const projects = computed(() => {
  const names = new Set([project.value]);
  for (const ask of [...summaries().values(), ...history.value.asks]) names.add(ask.project ?? "");
  names.delete("");
  return [...names].sort((a, b) => a.localeCompare(b));
});

function inScope(ask: Summary): boolean {
  if (project.value && ask.project !== project.value) return false;
  return !mineOnly.value || ask.raisedBy?.id === session.value?.actor.id;
}

function matches(ask: Summary): boolean {
  if (!searching.value) return true;
  const text = foldForSearch([ask.title, ask.project, agentOf(ask)?.name, ask.agent, ask.branch, ask.client].join(" "));
  return words.value.every((word) => text.includes(word));
}

const compare = (a = "", b = "") => (a < b ? -1 : a > b ? 1 : 0);
const oldestFirst = (a: Summary, b: Summary) => compare(a.createdAt, b.createdAt);
const lastClosedFirst = (a: Summary, b: Summary) => compare(b.closedAt ?? "9", a.closedAt ?? "9");

function group(heading: string, asks: Summary[], counted = true): Row[] {
  if (asks.length === 0) return [];
  const rows = asks.map((ask) => ({ key: ask.id, ask }));
  return [{ key: heading, heading, size: counted ? asks.length : undefined }, ...rows];
}

/** The pages fetched so far, with what has closed or changed since laid over them. */
function closedAsks(live: Summary[]): Summary[] {
  const { asks, nextBefore = "" } = history.value;
  const paged = asks
    .filter(inScope)
    .map((ask) => summaries().get(ask.id) ?? ask)
    .filter(({ status }) => status === "closed");
  const fresh = live.filter((ask) => (ask.closedAt ?? "") > nextBefore);
  return [...new Map([...paged, ...fresh].map((ask) => [ask.id, ask])).values()].sort(lastClosedFirst);
}

const liveRows = computed((): Row[] => {
  const blocked: Summary[] = [];
  const yours: Summary[] = [];
  const theirs: Summary[] = [];
  const done: Summary[] = [];
  for (const ask of summaries().values()) {
    if (!inScope(ask) || !matches(ask)) continue;
    const leaving = outgoing.value.get(ask.id);
    const staysOpen = leaving?.reply?.outcome === "follow_up" || leaving?.reply?.outcome === "responded";
    if (needsPerson(ask)) (ask.waiting ? blocked : yours).push(ask);
    else if (ask.status === "closed" || (leaving && !staysOpen)) done.push(ask);
    else theirs.push(ask);
  }
  if (tab.value === "history") return group("Closed", closedAsks(done), false);
  const unsent = done.filter((ask) => ask.status !== "closed").length;
  return [
    ...group("Blocked on you", blocked.sort(oldestFirst)),
    ...group("Your turn", yours.sort(oldestFirst)),
    ...group("With the agent", theirs.sort(oldestFirst)),
    ...(searching.value
      ? group("Closed", closedAsks(done), false)
      : group("Recently closed", done.sort(lastClosedFirst).slice(0, Math.max(RECENT_SHOWN, unsent)), false)),
  ];
});

const heldRows = signal<Row[] | undefined>();

/** While held, every row keeps its place and shows its new state. Arrivals go below them all. */
export const rows = computed((): Row[] => {
  const held = heldRows.value;
  if (!held || held === liveRows.value) return liveRows.value;
  const placed = new Set(held.map(({ key }) => key));
  const arrivals = liveRows.value.flatMap((row) => ("ask" in row && !placed.has(row.key) ? [row.ask] : []));
  const kept = held.map((row) => ("ask" in row ? { ...row, ask: summaries().get(row.key) ?? row.ask } : row));
  const below = group("Just in", arrivals);
  return [...kept, ...(showsHistory.value ? below.slice(1) : below)];
});

export const rowIndex = computed(() => new Map(rows.value.map(({ key }, index) => [key, index])));

export function holdRows(): void {
  if (!heldRows.peek() && liveRows.peek().length > 0) heldRows.value = liveRows.peek();
}

export function releaseRows(): void {
  heldRows.value = undefined;
}

/** The nearest ask above or below one, or the first when that one is not listed. */
export function neighbour(id: string | undefined, step: 1 | -1, wanted = (_ask: Summary) => true): Summary | undefined {
  const from = rowIndex.peek().get(id ?? "");
  const direction = from === undefined ? 1 : step;
  for (let index = (from ?? -1) + direction; ; index += direction) {
    const row = rows.peek()[index];
    if (!row) return undefined;
    if ("ask" in row && wanted(row.ask)) return row.ask;
  }
}

/** The ask to open once this one is dealt with: the next that needs the person, going round. */
export function nextToAnswer(afterId?: string): Summary | undefined {
  const wanted = (ask: Summary) => ask.id !== afterId && needsPerson(ask);
  return neighbour(afterId, 1, wanted) ?? neighbour(undefined, 1, wanted);
}

const closable = (ask: Summary | undefined): ask is Summary =>
  ask !== undefined && ask.status !== "closed" && !outgoing.value.has(ask.id);

/** The ticked asks that are still open. */
export const tickedAsks = computed(() => [...ticked.value].map((id) => summaries().get(id)).filter(closable));

export function toggleTick(id: string): void {
  const next = new Set(ticked.peek());
  if (!next.delete(id)) next.add(id);
  ticked.value = next;
}

/** Ticks every listed ask, or those from the last one ticked to the one given. */
export function tickRows(upToId?: string): void {
  const ends = [[...ticked.peek()].at(-1) ?? upToId, upToId].map((id) => rowIndex.peek().get(id ?? "") ?? 0);
  const range = upToId ? rows.peek().slice(Math.min(...ends), Math.max(...ends) + 1) : rows.peek();
  ticked.value = new Set([...ticked.peek(), ...range.filter((row) => "ask" in row).map(({ key }) => key)]);
}

export function clearTicks(): void {
  ticked.value = new Set();
}

export function clearFilters(): void {
  query.value = "";
  project.value = "";
  mineOnly.value = false;
}

export function startList(): void {
  effect(() => {
    void [tab.value, query.value, project.value, mineOnly.value, epoch.value];
    releaseRows();
  });
  effect(() => {
    void epoch.value;
    if (!showsHistory.value) return;
    const filter = { project: project.value, q: query.value.trim() };
    untracked(() => restartHistory(filter));
    const timer = setTimeout(loadHistoryPage, filter.q ? SEARCH_AFTER_MS : 0);
    return () => clearTimeout(timer);
  });
}
