import { useLoaded } from "../lib/hooks.ts";
import { CopyButton } from "../ui/controls.tsx";
import { highlight } from "./highlight.ts";
import { paint } from "./painted.tsx";

/** Each token is an element, and beyond this there would be too many. */
const COLOURED_CHARS_MAX = 30_000;

/** Code to read and copy, with no line numbers. */
export function Snippet({ code, language }: { code: string; language?: string }) {
  const coloured = code.length <= COLOURED_CHARS_MAX ? language : undefined;
  const { value } = useLoaded(async () => ({ code, lines: await highlight(code, coloured) }), [code, coloured]);
  const tokens = value?.code === code ? value.lines : [];
  return (
    <div class="snippet">
      <pre>
        <code>
          {tokens.length
            ? code.split("\n").map((line, index) => [index > 0 && "\n", paint(line, tokens[index])])
            : paint(code)}
        </code>
      </pre>
      <CopyButton text={code} label="Copy code" />
    </div>
  );
}
