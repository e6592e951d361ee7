// A briefing's points have no stored state. It is worked out from the thread, as the server does.
import type { AgentEntry, AskOf, HumanEntry, Point, PointReply } from "../api/types.ts";
import { isBlank } from "../lib/text.ts";
import type { Draft } from "../state/draft-model.ts";

export type PointState = "needs_you" | "with_agent" | "open" | "resolved";
export type Turn = { agent: AgentEntry } | { person?: HumanEntry; item: PointReply; settled: boolean };

export interface PointNode {
  point: Point;
  parent?: PointNode;
  children: PointNode[];
  turns: Turn[];
  resolved: boolean;
}

export interface PointTree {
  byId: Map<string, PointNode>;
  /** Every point, each before its children. */
  inOrder: PointNode[];
}

export const selfAndAncestors = (node: PointNode): PointNode[] => [
  node,
  ...(node.parent ? selfAndAncestors(node.parent) : []),
];
const selfAndDescendants = (node: PointNode): PointNode[] => [node, ...node.children.flatMap(selfAndDescendants)];

/** The points after the thread and, if given, a reply that has not been sent yet. */
export function foldBriefing(ask: AskOf<"briefing">, unsent: PointReply[] = []): PointTree {
  const byId = new Map<string, PointNode>();
  function add(point: Point, parent?: PointNode): PointNode {
    const node = { point, parent, children: [], turns: [], resolved: false };
    byId.set(point.id, node);
    parent?.children.push(node);
    return node;
  }
  function respond(items: PointReply[], person?: HumanEntry): void {
    const resolved = new Set(
      items.flatMap((item) => (item.resolved && byId.get(item.point)) || []).flatMap(selfAndDescendants),
    );
    for (const item of items) {
      const node = byId.get(item.point);
      if (!node) continue;
      const settled = resolved.has(node);
      node.turns.push({ person, item, settled });
      if (!settled && !isBlank(item.text)) for (const each of selfAndAncestors(node)) each.resolved = false;
    }
    for (const node of resolved) node.resolved = true;
  }

  const roots = ask.prompt.sections.flatMap(({ points }) => points.map((point) => add(point)));
  for (const entry of ask.thread) {
    if (entry.author === "human") {
      if (entry.reply.outcome === "responded" && !entry.takenBackAt) respond(entry.reply.points, entry);
      continue;
    }
    const node = byId.get(entry.point ?? "");
    node?.turns.push({ agent: entry });
    if (node) for (const point of entry.points ?? []) add(point, node);
  }
  respond(unsent);
  return { byId, inOrder: roots.flatMap(selfAndDescendants) };
}

export function stateOf({ resolved, turns }: PointNode): PointState {
  const last = turns.at(-1);
  if (resolved) return "resolved";
  if (!last || "agent" in last) return "needs_you";
  return !last.settled && !isBlank(last.item.text) ? "with_agent" : "open";
}

/** The reply that a draft amounts to. */
export function itemsOf(draft: Draft, { inOrder }: PointTree): PointReply[] {
  return inOrder.flatMap(({ point: { id } }) => {
    const { text, resolved, images = [] } = draft.points[id] ?? {};
    // The server takes no open point without words.
    const standIn = images.length > 0 && !resolved ? `See the image${images.length > 1 ? "s" : ""}.` : undefined;
    const item = { point: id, text: isBlank(text) ? standIn : text, resolved: resolved || undefined };
    return item.text || item.resolved ? [{ ...item, ...(images.length > 0 && { images }) }] : [];
  });
}

/**
 * The ticks that leave a point open for the agent to answer. Those on it and above it go, and any other
 * point that they covered gets its own.
 */
export function ticksToOpen(node: PointNode, { points }: Draft): Record<string, boolean> {
  const path = selfAndAncestors(node);
  const covered = path.slice(0, path.findLastIndex(({ point }) => points[point.id]?.resolved) + 1);
  const beside = covered.flatMap(({ children }) => children).filter((each) => !path.includes(each) && !each.resolved);
  return Object.fromEntries([...covered, ...beside].map((each) => [each.point.id, !covered.includes(each)]));
}
