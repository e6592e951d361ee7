import type { DiffFile, Line } from "../parse.ts";

export function fileOf(name: string, lines: Line[]): DiffFile {
  const total = (kind: Line["kind"]) => lines.filter((line) => line.kind === kind).length;
  return { name, lines, additions: total("add"), deletions: total("del") };
}

/** Plain text as the unchanged lines of a file. */
export function linesOfText(text: string, offset = 0): Line[] {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((line, index) => ({ kind: "context", text: line, new: offset + index + 1 }));
}

export const withoutCr = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

/** What follows a line's sign. */
export const contentOf = (text: string): Pick<Line, "text" | "crlf"> => ({
  text: withoutCr(text),
  crlf: text.endsWith("\r"),
});

/** `\ No newline at end of file`, in whichever language. */
export const isAside = (line: string): boolean => line.startsWith("\\ ");

export const asideOf = (line: string): Line => ({ kind: "remark", text: line.slice(1).trim() });
