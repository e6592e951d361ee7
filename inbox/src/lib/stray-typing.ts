// Tells shortcuts from words that are typed while no box has focus.
import { signal } from "@preact/signals";

/** Typing is over after this long without a key. */
const PAUSE_MS = 2_000;
/** Someone who moves to an ask looks at it for longer than a typist takes between two letters. */
const GLANCE_MS = 400;
const MOVING = /^[jknp]$/;
/** These are followed at once by a key that decides, and no word has them before it. */
const LEADING = /^[x*z]$/;

export class StrayTyping {
  /** Enough has been typed that the person should be told. */
  readonly noticed = signal(false);
  #timer: ReturnType<typeof setTimeout> | undefined;
  #typingUntil = 0;
  #wordUntil = 0;
  #lettersUntil = 0;

  /** Keys that are no shortcuts have come, so the next is none either. */
  isTyping(now: number): boolean {
    return now < this.#typingUntil;
  }

  /** Shortcuts have come that may as well be the start of a word, such as "hi" or "mi". */
  isMidWord(now: number): boolean {
    return now < this.#wordUntil;
  }

  /** Any letter has just come, shortcut or not. */
  followsLetters(now: number): boolean {
    return now < this.#lettersUntil || this.isTyping(now);
  }

  noteShortcut(key: string, now: number): void {
    this.#lettersUntil = now + PAUSE_MS;
    const length = LEADING.test(key) ? 0 : MOVING.test(key) ? GLANCE_MS : PAUSE_MS;
    this.#wordUntil = Math.max(this.#wordUntil, now + length);
  }

  noteText(now: number): void {
    this.#typingUntil = now + PAUSE_MS;
    this.#wordUntil = now + PAUSE_MS;
  }

  /** Text that follows other text, with nowhere to go. */
  noteLostText(now: number): void {
    this.noteText(now);
    this.noticed.value = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.noticed.value = false;
    }, PAUSE_MS);
  }

  reset(): void {
    this.#typingUntil = 0;
    this.#wordUntil = 0;
    this.#lettersUntil = 0;
    this.noticed.value = false;
  }
}
