// A plain key that sends something may be the start of a word, so it never acts at once.
import { signal } from "@preact/signals";

/** Longer than a typist takes between two letters. */
const ALONE_AFTER_MS = 500;
const CONFIRM_WITHIN_MS = 4_000;

/** What the binding of such a key returns in place of acting. */
export class Decision {
  /** Such as "Approve". */
  readonly what: string;
  readonly run: () => unknown;
  /** Otherwise it is enough that no other key follows. */
  readonly needsEnter: boolean;

  constructor(what: string, run: () => unknown, needsEnter: boolean) {
    this.what = what;
    this.run = run;
    this.needsEnter = needsEnter;
  }
}

interface Pending {
  decision: Decision;
  keyName: string;
  /** The bindings that it came from. */
  owner: object;
  /** Asks the binding again, since the page may have changed meanwhile. */
  current(): unknown;
}

export const pendingKey = signal<Pending>();

export function dropPendingKey(): void {
  pendingKey.value = undefined;
}

export function carryOut({ decision, current }: Pending, { confirmed }: { confirmed: boolean }): void {
  dropPendingKey();
  const now = current();
  if (now instanceof Decision && now.what === decision.what && (confirmed || !now.needsEnter)) now.run();
}

export function holdKey(pending: Pending): void {
  const { needsEnter } = pending.decision;
  pendingKey.value = pending;
  const lapse = () => (needsEnter ? dropPendingKey() : carryOut(pending, { confirmed: false }));
  setTimeout(() => pendingKey.peek() === pending && lapse(), needsEnter ? CONFIRM_WITHIN_MS : ALONE_AFTER_MS);
}
