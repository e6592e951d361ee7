// How a list of files is being looked at. It outlives the files' elements, which come and go with scrolling.
import { batch, type Signal, signal } from "@preact/signals";
import type { Stretch } from "./excerpt.ts";
import type { ListedFile } from "./listed.ts";
import { tick, ticksOf } from "./viewed.ts";

export class ListState {
  readonly filter = signal("");
  /** Never remembered, so that no review opens with changes hidden. */
  readonly ignoreWhitespace = signal(false);
  /** The file at the top of the screen. */
  readonly current = signal<string>();
  readonly #folds = signal<ReadonlyMap<string, boolean>>(new Map());
  readonly #revealed = new Map<string, Signal<Stretch[]>>();
  /** The review whose files take Viewed ticks. */
  readonly askId: string | undefined;

  constructor(askId?: string) {
    this.askId = askId;
  }

  isViewed({ key }: ListedFile): boolean {
    return this.askId !== undefined && ticksOf(this.askId).value[key] === true;
  }

  setViewed(file: ListedFile, viewed: boolean): void {
    batch(() => {
      if (this.askId) tick(this.askId, { [file.key]: viewed });
      this.fold([file], viewed);
    });
  }

  /** Until the person says otherwise, a file with comments is open. */
  isFolded(file: ListedFile, hasNotes: boolean): boolean {
    return this.#folds.value.get(file.key) ?? (!hasNotes && (file.generated === true || this.isViewed(file)));
  }

  fold(files: ListedFile[], folded: boolean): void {
    this.#folds.value = new Map([...this.#folds.peek(), ...files.map(({ key }) => [key, folded] as const)]);
  }

  revealedIn({ key }: ListedFile): Signal<Stretch[]> {
    const revealed = this.#revealed.get(key) ?? signal<Stretch[]>([]);
    this.#revealed.set(key, revealed);
    return revealed;
  }
}
