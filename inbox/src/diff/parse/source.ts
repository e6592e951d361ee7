// A diff's lines, freed of how it was saved or printed.
import type { DiffFile } from "../parse.ts";
import { isColoured, withoutColour } from "./colour.ts";
import { withoutGraph } from "./graph.ts";
import { fileOf, linesOfText, withoutCr } from "./lines.ts";

/** What was read, and the index of the line after it. */
export interface Read<Value> {
  value: Value;
  end: number;
}

const HEADER = /^(@@|diff |\*\*\* |Index: |\d+(,\d+)?[acd]\d)/;

function split(diff: string): string[] {
  const text = diff.replace(/^\ufeff/, "");
  const lines = text.split(
    text.trimEnd().includes("\n") || !/^(@@|diff |--- |\*\*\* |From |commit )/.test(text) ? "\n" : /\r\n?|\n/,
  );
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** The opening fence is left as a blank line, so that the others keep their numbers. */
function unfenced(lines: string[]): string[] {
  const [first, last] = [lines.findIndex((line) => line.trim()), lines.findLastIndex((line) => line.trim())];
  const fence = /^(`{3,}|~{3,})\w*$/.exec(lines[first]?.trim() ?? "")?.[1];
  return fence && last > first && lines[last]?.trimEnd() === fence ? lines.slice(0, last).with(first, "") : lines;
}

export class Source {
  /** A line keeps its CR if that belongs to the file. */
  readonly lines: string[];
  /** The same lines with their colours, if they had any. */
  readonly coloured?: string[];
  readonly length: number;
  readonly filename: string;
  readonly isMail: boolean;
  /** The two folders that `diff -r` compared, as far as the files read so far tell. */
  readonly folders: { old?: string; new?: string } = {};
  /** Files that `diff -r` found on one side only. Which side is known once `folders` is. */
  readonly loneFiles: DiffFile[] = [];

  constructor(diff: string, filename: string) {
    const written = withoutGraph(unfenced(split(diff)));
    this.coloured = isColoured(written) ? written : undefined;
    const lines = this.coloured?.map(withoutColour) ?? written;
    // Where even the headers end in CRLF, that is how the diff was saved and says nothing of the files.
    this.lines = lines.find((line) => HEADER.test(line))?.endsWith("\r") ? lines.map(withoutCr) : lines;
    this.length = lines.length;
    this.filename = filename;
    this.isMail = lines.some((line) => line.startsWith("Subject: "));
  }

  /** A line to match as syntax. Past the end it is empty. */
  text(at: number): string {
    return withoutCr(this.lines[at] ?? "");
  }

  skipBlanks(from: number): number {
    let at = from;
    while (at < this.length && this.text(at).trim() === "") at++;
    return at;
  }

  /** Lines as written. Such entries may share a name, so they are numbered from the top of the whole diff. */
  excerpt(name: string, from: number, to: number, lineAt = (at: number) => this.text(at)): DiffFile {
    let end = to;
    while (end > from + 1 && this.text(end - 1).trim() === "") end--;
    const written = Array.from({ length: end - from }, (_, index) => lineAt(from + index));
    return fileOf(name, linesOfText(written.join("\n"), from));
  }

  asWritten(from: number, end: number): Read<DiffFile> {
    const remark = "This is not a diff that can be drawn, so it is shown as written.";
    return { value: { ...this.excerpt(this.filename, from, end), raw: true, remark }, end };
  }
}
