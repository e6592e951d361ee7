// What the person's gestures do to asks.

import { batch } from "@preact/signals";
import type { Ask, Reply, Summary } from "../api/types.ts";
import { Decision } from "../lib/deciding-key.ts";
import { count } from "../lib/text.ts";
import { summarize, titleOf } from "./asks.ts";
import { imagesAreStored } from "./attachments.ts";
import { isBeingChanged } from "./corrections.ts";
import { draftAsSeen, drafted } from "./drafts.ts";
import { clearTicks, nextToAnswer, releaseRows, ticked, tickedAsks } from "./list.ts";
import { type AskMove, enqueueMoves, outgoing, undo, undoable } from "./outbox.ts";
import { undoSeconds } from "./prefs.ts";
import { AFTER_ADVANCE_MS, lockReplies, repliesLocked } from "./reply-lock.ts";
import { go, openAskId } from "./route.ts";
import { canEdit } from "./session.ts";

const moveFor = (ask: Summary, reply?: Reply): AskMove => ({
  askId: ask.id,
  turn: ask.turn,
  title: titleOf(ask),
  reply,
});
const closingMove = (ask: Summary) =>
  moveFor(ask, ask.status === "awaiting_human" ? { outcome: "dismissed" } : undefined);

function sendMovesAndAdvance(moves: AskMove[], label: string): void {
  if (repliesLocked() || !canEdit.peek() || moves.some(({ askId }) => outgoing.peek().has(askId))) return;
  const leaving = new Set(moves.map(({ askId }) => askId));
  const open = openAskId.peek();
  const next = nextToAnswer(open);
  batch(() => {
    enqueueMoves(moves, label, undoSeconds.peek() * 1000);
    if (!open || !leaving.has(open)) return;
    lockReplies(AFTER_ADVANCE_MS);
    go({ askId: next && leaving.has(next.id) ? nextToAnswer()?.id : next?.id });
  });
}

/** What a plain key would do to these asks. It waits for Enter on a review, and where the person has been typing. */
export function decisionOn(asks: Pick<Summary, "id" | "kind">[], what: string, run: () => unknown): Decision {
  const invitesTyping = asks.some(({ id, kind }) => kind === "review" || drafted.peek().has(id));
  return new Decision(what, run, invitesTyping || repliesLocked());
}

/** Replies to the ask as it is shown, and opens the next. The draft stays until the reply is on record, for Undo. */
export function sendReply(ask: Ask, reply: Reply, label: string): void {
  const move = { ...moveFor(summarize(ask), reply), isChange: isBeingChanged(ask.id), madeFrom: draftAsSeen(ask.id) };
  if (imagesAreStored(ask.id)) sendMovesAndAdvance([move], label);
}

/** Dismisses an ask on the person's turn, and closes one on the agent's. */
export function closeAsk(ask: Summary): void {
  if (ask.status !== "closed")
    sendMovesAndAdvance([closingMove(ask)], ask.status === "awaiting_human" ? "Dismissed" : "Closed");
}

export function closeTicked(): void {
  const asks = tickedAsks.peek();
  if (asks.length === 0 || repliesLocked()) return;
  releaseRows();
  sendMovesAndAdvance(asks.map(closingMove), `Closed ${count(asks.length, "ask")}`);
  clearTicks();
}

export function undoLast(): void {
  const [first, ...others] = undo(undoable.peek());
  if (!first) return;
  if (others.length > 0) ticked.value = new Set([first, ...others].map(({ askId }) => askId));
  else go({ askId: first.askId });
}
