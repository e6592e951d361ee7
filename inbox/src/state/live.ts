// Joins the socket to the page, and starts everything that runs while someone is signed in.
import { effect, signal } from "@preact/signals";
import { json, queryString, unauthorized } from "../api/client.ts";
import { EventLink } from "../api/socket.ts";
import type { EventTicket } from "../api/types.ts";
import { applyCatchUp, applyChange } from "./asks.ts";
import { startDrafts, syncUnsavedDrafts } from "./drafts.ts";
import { releaseRows, startList, yourTurnCount } from "./list.ts";
import { retryOutbox, startOutbox } from "./outbox.ts";
import { obey, paneName, renamePane } from "./pane.ts";
import { startPush } from "./push.ts";
import { canEdit } from "./session.ts";

const PRESENCE_EVERY_MS = 30_000;
const TICK_MS = 500;
/** A visible page whose timer comes this late was asleep. */
const ASLEEP_AFTER_MS = 2_000;

/** Rises each time the server is known to be reachable again, or the person returns to the tab. */
export const contact = signal(0);

export const link: EventLink = new EventLink({
  async open(since) {
    const { ticket } = await json<EventTicket>("POST", "/events/tickets");
    const query = queryString({ since, session_id: canEdit.peek() ? paneName() : undefined });
    const url = `${location.origin.replace("http", "ws")}/api/v1/events${query}`;
    return new WebSocket(url, ["loopback.v2", `loopback.ticket.${ticket}`]);
  },
  changes: (since) => json("GET", `/changes${queryString({ since })}`),
  onCatchUp: applyCatchUp,
  onChange: applyChange,
  onCommand: (frame) => link.send({ type: "reply", id: frame.id, ...obey(frame) }),
  onReplaced: renamePane,
});

function regainContact(): void {
  contact.value = contact.peek() + 1;
  retryOutbox();
  syncUnsavedDrafts();
}

function watchForWaking(): void {
  const wake = () => {
    releaseRows();
    link.wake();
    regainContact();
  };
  addEventListener("online", wake);
  addEventListener("offline", () => link.wake());
  addEventListener("focus", regainContact);
  document.addEventListener("resume", wake);
  document.addEventListener("visibilitychange", () => document.hidden || wake());
  // No event tells a page that the lid was closed and opened again.
  let tickedAt = Date.now();
  setInterval(() => {
    if (!document.hidden && Date.now() - tickedAt > ASLEEP_AFTER_MS) link.wake();
    tickedAt = Date.now();
  }, TICK_MS);
}

/** Tells the server whether someone is here, so that it need not notify a person who is looking. */
function reportPresence(): void {
  let usedAt = document.hasFocus() ? Date.now() : 0;
  let reportedAt = 0;
  const report = () => {
    const recent = (time: number) => Date.now() - time < PRESENCE_EVERY_MS;
    if (document.hidden || !recent(usedAt) || recent(reportedAt) || link.state.peek() !== "connected") return;
    reportedAt = Date.now();
    link.send({ type: "presence", active: true });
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
    if (document.hidden) link.send({ type: "presence", active: false });
    else use();
  });
  link.state.subscribe(() => {
    reportedAt = 0;
    report();
  });
}

function showCountOutside(): void {
  effect(() => {
    const total = unauthorized.value ? 0 : yourTurnCount.value;
    document.title = total ? `(${total}) Loopback` : "Loopback";
    // Only some browsers have badges, and only for an installed app.
    navigator.setAppBadge?.(total).catch(() => undefined);
  });
}

export function startLive(): void {
  if (canEdit.peek()) {
    startDrafts();
    startOutbox();
    startPush();
  }
  startList();
  watchForWaking();
  reportPresence();
  showCountOutside();
  link.state.subscribe((state) => state === "connected" && regainContact());
  link.polling.subscribe((polling) => polling && regainContact());
  unauthorized.subscribe((refused) => refused && link.end());
  link.connect();
}
