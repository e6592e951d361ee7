import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { keyName, MOD } from "../lib/keys.ts";
import { Key, TextBox } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";
import { CommentedContext, type Commenting, type Note } from "./commenting.ts";
import { placeOf, takesSuggestion } from "./places.ts";

/** The whole lines that a suggestion on this comment would replace. A quote may be only a part of them. */
export function useReplacedText(note: Note): string | undefined {
  const commented = useContext(CommentedContext);
  const { line = 0, endLine = line } = note;
  return takesSuggestion(note) ? commented?.textOf(line, endLine) : undefined;
}

interface SuggestionProps {
  text: string;
  onText(text: string): void;
  onKeyDown(event: KeyboardEvent): void;
}

/** A phone's keyboard must not put capitals or curly quotes into code. */
function SuggestionBox({ text, onText, onKeyDown }: SuggestionProps) {
  return (
    <div class="text-box code" data-text={text}>
      <textarea
        rows={1}
        aria-label="Suggested replacement"
        placeholder="Left empty, it deletes the lines"
        autocapitalize="off"
        autocorrect="off"
        spellcheck={false}
        value={text}
        onInput={(event) => onText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}

export function Editor({ note, id, commenting }: { note: Note; id: string; commenting: Commenting }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const opener = useRef(document.activeElement);
  const replaced = useReplacedText(note);
  const suggesting = note.suggestion !== undefined;
  const extendable = useContext(CommentedContext)?.hasLineNumbers && note.line !== undefined && !suggesting;
  const extending = commenting.extending.value;
  const place = placeOf(note);
  const card = () => box.current?.closest(".note");

  useLayoutEffect(() => {
    // While a range is being chosen, a phone's keyboard would cover the lines.
    if (!extending) box.current?.focus({ preventScroll: true });
    card()?.scrollIntoView({ block: "nearest" });
  }, [place]);
  const wasSuggesting = useRef(suggesting);
  useLayoutEffect(() => {
    if (suggesting && !wasSuggesting.current) card()?.querySelector<HTMLElement>(".code textarea")?.focus();
    wasSuggesting.current = suggesting;
  }, [suggesting]);

  function finish(): void {
    if (suggesting && note.suggestion === replaced && replaced !== "") commenting.write(id, { suggestion: undefined });
    commenting.edit();
    if (opener.current instanceof HTMLButtonElement) opener.current.focus({ preventScroll: true });
  }
  function finishByKey(event: KeyboardEvent): void {
    if (!["escape", "mod+enter", "mod+shift+enter"].includes(keyName(event))) return;
    event.preventDefault();
    finish();
  }
  const toggleRange = () => {
    commenting.extending.value = !extending;
  };
  return (
    <>
      {extending && (
        <p class="range-hint" role="status">
          Tap the line at the other end of the range.
        </p>
      )}
      <TextBox
        boxRef={box}
        label={`Comment on ${place}`}
        placeholder="Comment, sent with your verdict"
        value={note.text}
        onText={(text) => commenting.write(id, { text })}
        onKeyDown={finishByKey}
      />
      {note.suggestion !== undefined && (
        <SuggestionBox
          text={note.suggestion}
          onText={(suggestion) => commenting.write(id, { suggestion })}
          onKeyDown={finishByKey}
        />
      )}
      <footer>
        {extendable && (
          <button type="button" class="button small" aria-pressed={extending} onClick={toggleRange}>
            More lines
          </button>
        )}
        {(suggesting || replaced !== undefined) && (
          <SmallButton onClick={() => commenting.write(id, { suggestion: suggesting ? undefined : replaced })}>
            {suggesting ? "Drop the suggestion" : "Suggest a change"}
          </SmallButton>
        )}
        <span class="spacer" />
        <SmallButton onClick={finish}>
          Done <Key name={`${MOD} ↵`} />
        </SmallButton>
      </footer>
    </>
  );
}
