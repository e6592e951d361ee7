// Codex's patch format. It finds its places by their text, so only the lines of a new file have numbers.
import type { DiffFile, Line } from "../parse.ts";
import { contentOf, fileOf } from "./lines.ts";
import type { Read, Source } from "./source.ts";
import { nextStart } from "./starts.ts";

const FILE = /^\*\*\* (Add|Update|Delete) File: (.*)/s;
const MOVE = "*** Move to: ";

function updatedLine(written: string): Line {
  if (written.startsWith("@@")) return { kind: "hunk", text: written.trimEnd() };
  if (written.trimEnd() === "*** End of File") return { kind: "remark", text: "End of file" };
  if (written.startsWith("+")) return { kind: "add", ...contentOf(written.slice(1)) };
  if (written.startsWith("-")) return { kind: "del", ...contentOf(written.slice(1)) };
  return { kind: "context", ...contentOf(written.replace(/^ /, "")) };
}

/** The lines that begin and end a patch have no value. */
export function readCodexFile(source: Source, at: number): Read<DiffFile | undefined> {
  const [, action, path = ""] = FILE.exec(source.text(at)) ?? [];
  if (!action) return { value: undefined, end: at + 1 };
  const name = path.trim();
  if (action === "Delete") {
    return { value: { ...fileOf(name, []), change: "deleted", remark: "Its content is not shown." }, end: at + 1 };
  }
  if (action === "Add") {
    let end = at + 1;
    while (source.text(end).startsWith("+")) end++;
    const lines = source.lines.slice(at + 1, end).map((line, index) => ({ ...updatedLine(line), new: index + 1 }));
    return {
      value: { ...fileOf(name, lines), change: "added", remark: lines.length ? undefined : "It is empty." },
      end,
    };
  }

  const movedTo = source.text(at + 1).startsWith(MOVE) ? source.text(at + 1).slice(MOVE.length) : undefined;
  const from = at + (movedTo === undefined ? 1 : 2);
  let end = nextStart(source, from, (start) => start === "codex" || start === "file");
  while (end > from && source.text(end - 1) === "") end--;
  const lines = source.lines.slice(from, end).map(updatedLine);
  const remark = lines.length ? "This kind of patch gives no line numbers." : "No lines to show.";
  const file = { ...fileOf(movedTo?.trim() ?? name, lines), remark };
  return { value: movedTo === undefined ? file : { ...file, from: name, change: "renamed" }, end };
}
