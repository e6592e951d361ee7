import { useMemo } from "preact/hooks";
import { Prose } from "../content/markdown.tsx";
import { passagesOf } from "../content/markdown-html.ts";
import { CommentButton, Notes, useNotes } from "./comments.tsx";

/** Markdown in a review. Each paragraph takes comments, which show just below it. */
export function CommentableMarkdown({ text, block }: { text: string; block: number }) {
  const passages = useMemo(() => passagesOf(text), [text]);
  const notes = useNotes(block);
  const homeOf = (line = Infinity) => passages.find(({ endLine }) => endLine >= line) ?? passages.at(-1);
  const byPassage = Map.groupBy(notes, (note) => homeOf(note.endLine ?? note.line));
  return (
    <>
      {passages.map((passage) => {
        const { line, endLine, source, tokens } = passage;
        const whole = source.trim();
        return (
          <div key={line} class="passage" data-line={line} data-end-line={endLine}>
            <Prose tokens={tokens} />
            <CommentButton
              anchor={{ block, line, endLine, quote: whole }}
              label={`Comment on line ${line} of the text`}
            />
            <Notes notes={byPassage.get(passage) ?? []} placed={(note) => note.quote === whole} />
          </div>
        );
      })}
    </>
  );
}
