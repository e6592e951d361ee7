// Joins the socket to the page, and starts everything that runs while someone is signed in.

import { effect } from "@preact/signals";
import { json, queryString, unauthorized } from "../api/client.ts";
import { EventConnection } from "../api/socket.ts";
import type { AgentList, AwayStatus, Changes, EventTicket } from "../api/types.ts";
import { applyRosterFrame, replaceRoster } from "./agents.ts";
import { applyCatchUp, applyChange } from "./asks.ts";
import { away } from "./away.ts";
import { startDigest } from "./digest.ts";
import { applyDraftFrame, startDrafts, syncUnsavedDrafts } from "./drafts.ts";
import { announceFrame, announcePoll } from "./frames.ts";
import { releaseRows, startList, yourTurnCount } from "./list.ts";
import { startMessageDrafts } from "./message-drafts.ts";
import { retryMessages, startMessageOutbox } from "./message-outbox.ts";
import { outgoing, retryOutbox, startOutbox } from "./outbox.ts";
import { runPaneCommand } from "./pane.ts";
import { paneName, renamePane } from "./pane-name.ts";
import { noticeHandover, startPeople } from "./people.ts";
import { startPush } from "./push.ts";
import { refusals } from "./refusals.ts";
import { serverContactCount } from "./server-contact.ts";
import { canEdit } from "./session.ts";

const PRESENCE_EVERY_MS = 30_000;
const TICK_MS = 500;
/** A visible page whose timer comes this late was asleep. */
const ASLEEP_AFTER_MS = 2_000;

export { serverContactCount };

export const eventConnection: EventConnection = new EventConnection({
  async open(since, roster = "new") {
    const { ticket } = await json<EventTicket>("POST", "/events/tickets");
    const session_id = canEdit.peek() ? paneName() : undefined;
    const query = queryString({ since, roster, uncollected: "true", session_id });
    const url = `${location.origin.replace("http", "ws")}/api/v1/events${query}`;
    return new WebSocket(url, ["loopback.v2", `loopback.ticket.${ticket}`]);
  },
  async changes(since) {
    const changes = await json<Changes>("GET", `/changes${queryString({ since, uncollected: "true" })}`);
    if (!changes.more) {
      void pollRoster();
      announcePoll();
    }
    return changes;
  },
  onCatchUp: applyCatchUp,
  onChange(ask) {
    noticeHandover(ask);
    applyChange(ask);
  },
  onCommand: (frame) => eventConnection.send({ type: "reply", id: frame.id, ...runPaneCommand(frame) }),
  onNews(frame) {
    applyRosterFrame(frame);
    announceFrame(frame);
  },
  onDraft(frame) {
    // The browser that sends a reply keeps what the reply leaves of the draft.
    const isOwnReply = frame.type === "draft.dropped" && outgoing.peek().has(frame.askId);
    if (canEdit.peek() && !isOwnReply) applyDraftFrame(frame);
  },
  onReplaced: renamePane,
});

let isPollingRoster = false;

/** One at a time, so that an older answer cannot land on a newer. A failure is made good by the next. */
async function pollRoster(): Promise<void> {
  if (isPollingRoster) return;
  isPollingRoster = true;
  const both = Promise.all([json<AgentList>("GET", "/agents"), json<AwayStatus>("GET", "/away")]);
  const [roster, status] = await both.catch(() => []);
  isPollingRoster = false;
  if (!roster || eventConnection.state.peek() === "connected") return;
  replaceRoster(roster.items);
  away.value = status?.away;
}

function noteServerContact(): void {
  serverContactCount.value = serverContactCount.peek() + 1;
  retryOutbox();
  retryMessages();
  syncUnsavedDrafts();
}

function watchForWaking(): void {
  const wake = () => {
    releaseRows();
    eventConnection.wake();
    noteServerContact();
  };
  addEventListener("online", wake);
  addEventListener("offline", () => eventConnection.wake());
  addEventListener("focus", noteServerContact);
  document.addEventListener("resume", wake);
  document.addEventListener("visibilitychange", () => document.hidden || wake());
  // No event tells a page that the lid was closed and opened again.
  let tickedAt = Date.now();
  setInterval(() => {
    if (!document.hidden && Date.now() - tickedAt > ASLEEP_AFTER_MS) eventConnection.wake();
    tickedAt = Date.now();
  }, TICK_MS);
}

/** Tells the server whether someone is here, so that it need not notify a person who is looking. */
function reportPresence(): void {
  let usedAt = document.hasFocus() ? Date.now() : 0;
  let reportedAt = 0;
  const report = () => {
    const recent = (time: number) => Date.now() - time < PRESENCE_EVERY_MS;
    if (document.hidden || !recent(usedAt) || recent(reportedAt) || eventConnection.state.peek() !== "connected")
      return;
    reportedAt = Date.now();
    eventConnection.send({ type: "presence", active: true });
  };
  const use = () => {
    usedAt = Date.now();
    report();
  };
  for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(type, use, { capture: true, passive: true });
  }
  document.addEventListener("visibilitychange", () => {
    reportedAt = 0;
    if (document.hidden) eventConnection.send({ type: "presence", active: false });
    else use();
  });
  eventConnection.state.subscribe(() => {
    reportedAt = 0;
    report();
  });
}

function showCountOutside(): void {
  effect(() => {
    const total = unauthorized.value ? 0 : yourTurnCount.value;
    const warning = !unauthorized.value && refusals.value.size > 0 ? "Not sent · " : "";
    document.title = warning + (total ? `(${total}) Loopback` : "Loopback");
    // Only some browsers have badges, and only for an installed app.
    navigator.setAppBadge?.(total).catch(() => undefined);
  });
}

export function startLive(): void {
  if (canEdit.peek()) {
    startDrafts();
    startOutbox();
    startMessageDrafts();
    startMessageOutbox();
    startPush();
    startDigest();
  }
  startList();
  startPeople();
  watchForWaking();
  reportPresence();
  showCountOutside();
  eventConnection.state.subscribe((state) => state === "connected" && noteServerContact());
  eventConnection.polling.subscribe((polling) => polling && noteServerContact());
  unauthorized.subscribe((refused) => refused && eventConnection.end());
  eventConnection.connect();
}
