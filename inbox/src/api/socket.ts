// The live connection to a space. It knows nothing of the page: the network and the store are passed in.
import { signal } from "@preact/signals";
import { ApiError, messageOf } from "./client.ts";
import { isSummary, readFrame } from "./read-frame.ts";
import type { Changes, ClientFrame, CommandFrame, DraftFrame, NewsFrame, Summary } from "./types.ts";

export type ConnectionState = "connecting" | "connected" | "reconnecting" | "disconnected" | "ended" | "error";

export const FAILURES_MAX = 10;
const BACKOFF_FIRST_MS = 1_000;
export const BACKOFF_MAX_MS = 30_000;
const OPENING_SILENCE_MS = 10_000;
export const PING_EVERY_MS = 20_000;
export const PONG_WITHIN_MS = 8_000;
/** After a sleep the connection is probably dead, and a needless reconnect costs little. */
export const PONG_AFTER_WAKE_MS = 700;
export const POLL_EVERY_MS = 3_000;

const REPLACED = 1000;
/** These last until someone changes a setting, and their message names it. */
const MISCONFIGURED = ["server.not_configured", "origin.forbidden"];

export interface CatchUp {
  asks: Summary[];
  /** When false, `asks` replaces everything that is held. */
  resumed: boolean;
  waiting: string[];
}

export interface EventConnectionHost {
  open(cursor: string | undefined, rosterCursor: string | undefined): Promise<WebSocket>;
  changes(cursor: string | undefined): Promise<Changes>;
  onCatchUp(catchUp: CatchUp): void;
  onChange(ask: Summary): void;
  onCommand(frame: CommandFrame): void;
  onNews(frame: NewsFrame): void;
  onDraft(frame: DraftFrame): void;
  /** Another tab took this one's pane name. */
  onReplaced(): void;
}

/** Doubles from 1 s to 30 s, less up to a quarter so that tabs do not return together. */
export function backoffMs(failures: number, random = Math.random()): number {
  return Math.min(BACKOFF_FIRST_MS * 2 ** Math.max(failures - 1, 0), BACKOFF_MAX_MS) * (1 - random / 4);
}

type Timer = ReturnType<typeof setTimeout>;

export class EventConnection {
  readonly state = signal<ConnectionState>("connecting");
  /** There is no socket, but polling keeps the list right. */
  readonly polling = signal(false);
  /** Why the state is `error`. */
  readonly problem = signal("");

  readonly #host: EventConnectionHost;
  #socket?: WebSocket;
  #cursor?: string;
  /** Lags when polling has moved the other on, or a socket was lost before its roster had come. */
  #rosterCursor?: string;
  #failures = 0;
  /** Rises whenever a connection is given up, so that its late events are ignored. */
  #attempt = 0;
  /** The one deadline of the socket: the next try, the next ping, or the end of patience. */
  #timer?: Timer;
  #pollTimer?: Timer;
  #pollRound = 0;

  constructor(host: EventConnectionHost) {
    this.#host = host;
  }

  /** Connects now, with a fresh count of failures. */
  connect(): void {
    if (this.state.peek() === "ended") return;
    if (this.state.peek() !== "connecting") this.state.value = "reconnecting";
    this.#failures = 0;
    void this.#open();
  }

  /** The device woke or the network returned. */
  wake(): void {
    if (this.state.peek() === "connected") this.#ping(PONG_AFTER_WAKE_MS, () => this.connect());
    else if (this.state.peek() !== "connecting") this.connect();
  }

  send(frame: ClientFrame): void {
    if (this.state.peek() === "connected") this.#socket?.send(JSON.stringify(frame));
  }

  end(): void {
    this.#halt("ended");
  }

  async #open(): Promise<void> {
    const attempt = this.#drop();
    const current = () => attempt === this.#attempt;
    this.#after(OPENING_SILENCE_MS, () => this.#fail());
    try {
      const socket = await this.#host.open(this.#cursor, this.#rosterCursor);
      if (!current()) return socket.close();
      this.#socket = socket;
      const replay: Summary[] = [];
      socket.onmessage = ({ data }) => current() && this.#receive(data, replay);
      socket.onclose = ({ code }) => {
        if (!current()) return;
        if (code === REPLACED) this.#host.onReplaced();
        this.#fail();
      };
    } catch (error) {
      if (current() && !this.#haltIfRefused(error)) this.#fail();
    }
  }

  #receive(data: unknown, replay: Summary[]): void {
    const frame = readFrame(data);
    if (frame?.type === "replay") replay.push(...frame.asks.filter(isSummary));
    if (frame?.type === "ready") {
      this.#stopPolling();
      this.#failures = 0;
      this.#cursor = frame.cursor;
      this.#host.onCatchUp({ asks: replay.splice(0), resumed: frame.resumed, waiting: frame.waiting });
      this.state.value = "connected";
    }
    if (frame?.type === "ask.changed") {
      // Before `ready`, the cursor would claim a replay that has not been applied.
      if (this.state.peek() !== "connected") replay.push(frame.ask);
      else {
        this.#cursor = frame.cursor;
        this.#rosterCursor = frame.cursor;
        this.#host.onChange(frame.ask);
      }
    }
    if (frame?.type === "roster.ready") this.#rosterCursor = this.#cursor;
    if (frame?.type === "command") this.#host.onCommand(frame);
    else if (frame?.type === "draft.saved" || frame?.type === "draft.dropped") this.#host.onDraft(frame);
    else if (frame && frame.type !== "replay" && frame.type !== "ask.changed") this.#host.onNews(frame);

    if (this.state.peek() !== "connected") this.#after(OPENING_SILENCE_MS, () => this.#fail());
    else this.#after(PING_EVERY_MS, () => this.#ping(PONG_WITHIN_MS, () => this.#fail()));
  }

  #ping(withinMs: number, onSilence: () => void): void {
    this.#socket?.send("ping");
    this.#after(withinMs, onSilence);
  }

  #fail(): void {
    this.#drop();
    this.#failures += 1;
    if (this.#failures >= FAILURES_MAX) this.state.value = "disconnected";
    else {
      this.state.value = "reconnecting";
      this.#after(backoffMs(this.#failures), () => void this.#open());
    }
    // Ten failures take minutes. Behind a proxy that refuses sockets, asks should not wait that long.
    void this.#poll();
  }

  async #poll(): Promise<void> {
    clearTimeout(this.#pollTimer);
    const round = ++this.#pollRound;
    try {
      const first = await this.#host.changes(this.#cursor);
      const asks = [...first.asks];
      let last = first;
      while (last.more) {
        last = await this.#host.changes(last.cursor);
        asks.push(...last.asks);
      }
      if (round !== this.#pollRound) return;
      // The epoch changed between two pages, so they do not fit together. The next round starts afresh.
      if (last === first || last.resumed) {
        this.#cursor = last.cursor;
        this.#host.onCatchUp({ asks, resumed: first.resumed, waiting: last.waiting });
      }
      const serverIsBack = !this.polling.peek() && this.state.peek() === "disconnected";
      this.polling.value = true;
      if (serverIsBack) this.connect();
    } catch (error) {
      if (round !== this.#pollRound || this.#haltIfRefused(error)) return;
      this.polling.value = false;
      if (this.state.peek() !== "disconnected") return;
    }
    this.#pollTimer = setTimeout(() => void this.#poll(), POLL_EVERY_MS);
  }

  #stopPolling(): void {
    clearTimeout(this.#pollTimer);
    this.#pollRound += 1;
    this.polling.value = false;
  }

  /** A refusal that trying again cannot cure. */
  #haltIfRefused(error: unknown): boolean {
    if (!(error instanceof ApiError) || (error.transient && !MISCONFIGURED.includes(error.code))) return false;
    this.problem.value = messageOf(error);
    this.#halt(error.status === 401 ? "ended" : "error");
    return true;
  }

  #halt(state: "ended" | "error"): void {
    this.#drop();
    this.#stopPolling();
    this.state.value = state;
  }

  #drop(): number {
    clearTimeout(this.#timer);
    this.#attempt += 1;
    this.#socket?.close();
    this.#socket = undefined;
    return this.#attempt;
  }

  #after(delayMs: number, action: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delayMs);
  }
}
