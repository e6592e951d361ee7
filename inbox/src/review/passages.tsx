import { useMemo, useState } from "preact/hooks";
import { Prose, SourceToggle } from "../content/markdown.tsx";
import { passagesOf } from "../content/markdown-lexer.ts";
import { lazyComponent } from "../lib/hooks.ts";
import { CommentedContext } from "./commenting.ts";
import { CommentButton, Notes, useNotes } from "./comments.tsx";
import { drawnPassages } from "./passage-lines.ts";

const CodeBlock = lazyComponent(async () => (await import("../diff/blocks.tsx")).CodeBlock);

interface Props {
  text: string;
  block: number;
}

/** Each paragraph takes comments, which show just below it. Those on a whole `file` show with its name, not here. */
export function Passages({ text, block, file }: Props & { file?: string }) {
  const passages = useMemo(() => passagesOf(text), [text]);
  const notes = useNotes(block).filter(({ line }) => file === undefined || line !== undefined);
  const homeOf = (line = Infinity) => passages.find(({ endLine }) => endLine >= line) ?? passages.at(-1);
  const byPassage = Map.groupBy(notes, (note) => homeOf(note.endLine ?? note.line));
  const textOf = (line: number, endLine: number) =>
    text
      .split(/\r\n?|\n/)
      .slice(line - 1, endLine)
      .join("\n");
  return (
    <CommentedContext value={{ textOf }}>
      {passages.map((passage) => {
        const { line, endLine, source, tokens } = passage;
        const whole = source.trim();
        const remember = (element: Element | null) => void (element && drawnPassages.set(element, passage));
        return (
          <div key={line} ref={remember} class="passage" data-line={line} data-end-line={endLine}>
            <div class="prose">
              <Prose tokens={tokens} />
            </div>
            <CommentButton
              anchor={{ block, file, line, endLine, quote: whole }}
              label={`Comment on line ${line} of ${file ?? "the text"}`}
            />
            <Notes notes={byPassage.get(passage) ?? []} placed={(note) => note.quote === whole} />
          </div>
        );
      })}
      <Notes notes={byPassage.get(undefined) ?? []} />
    </CommentedContext>
  );
}

/** Markdown in a review. Its source takes comments too, line by line. */
export function CommentableMarkdown({ text, block }: Props) {
  const [showsSource, setShowsSource] = useState(false);
  return (
    <div class="passages">
      <SourceToggle shown={showsSource} onChange={setShowsSource} />
      {showsSource ? (
        <CodeBlock block={{ type: "code", code: text, language: "markdown" }} index={block} />
      ) : (
        <Passages text={text} block={block} />
      )}
    </div>
  );
}
