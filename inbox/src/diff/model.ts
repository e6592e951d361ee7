// What all the rows of one file share: its lines, their partners and their colours.
import { type Signal, signal } from "@preact/signals";
import type { Side } from "../api/types.ts";
import { highlight, languageOf, type Token } from "../content/highlight.ts";
import { partnersOf } from "./layout.ts";
import type { ListedFile } from "./listed.ts";
import { type ComparedLine, marksNoNewline, textOn } from "./sides.ts";

const COLOURED_LINE_CHARS_MAX = 1_000;
/** A long file is coloured in sections, each when it is first seen. */
const SECTION_LINES = 1_500;

export interface ShownLine extends ComparedLine {
  index: number;
}

type Tokens = Record<Side, Map<ShownLine, Token[]>>;

/** Each side is highlighted as the one text it is, so that a comment or string can span lines. */
async function tokensOf(lines: ShownLine[], language: string | undefined): Promise<Tokens> {
  const tokens: Tokens = { old: new Map(), new: new Map() };
  const sidesDiffer = lines.some(({ kind, oldText }) => kind === "del" || oldText !== undefined);
  for (const side of sidesDiffer ? (["new", "old"] as const) : (["new"] as const)) {
    const own = lines.filter((line) => line[side] !== undefined && line.text.length <= COLOURED_LINE_CHARS_MAX);
    const coloured = await highlight(own.map((line) => textOn(line, side)).join("\n"), language);
    for (const [index, line] of own.entries()) tokens[side].set(line, coloured[index] ?? []);
  }
  return sidesDiffer ? tokens : { old: tokens.new, new: tokens.new };
}

/** In a split view, a remark does not stand below the side that it is about. */
function withSideNamed(line: ComparedLine, previous: ComparedLine | undefined): string {
  if (!marksNoNewline(line) || previous?.kind === "context") return line.text;
  return `${line.text} (${previous?.kind === "del" ? "old" : "new"} side)`;
}

export class FileModel {
  readonly lines: ShownLine[];
  readonly partners: Map<ShownLine, ShownLine>;
  /** Plain code has one column of numbers and no sides. */
  readonly plain: boolean;
  /** Then a changed line shows its carriage return, which may be all that changed. */
  readonly mixesLineEndings: boolean;
  readonly digits: number;
  readonly #language: string | undefined;
  readonly #sections = new Map<number, Signal<Tokens | undefined>>();
  readonly #byNumber: Record<Side, ShownLine[]> = { old: [], new: [] };

  constructor(file: ListedFile, lines: ComparedLine[]) {
    const isText = file.raw || file.message;
    this.lines = lines.map((line, index) => {
      const { kind, old, new: now, crlf, marks, oldText } = line;
      return { kind, text: withSideNamed(line, lines[index - 1]), old, new: now, crlf, marks, oldText, index };
    });
    for (const line of this.lines) {
      if (line.old !== undefined) this.#byNumber.old[line.old] ??= line;
      if (line.new !== undefined) this.#byNumber.new[line.new] ??= line;
    }
    this.partners = partnersOf(this.lines);
    this.plain = Boolean(file.code || isText);
    this.mixesLineEndings = lines.some(({ crlf }) => crlf) && lines.some(({ crlf }) => crlf === false);
    this.digits = String(Math.max(this.#byNumber.old.length - 1, this.#byNumber.new.length - 1, 10)).length;
    this.#language = isText ? undefined : (file.code?.language ?? languageOf(file.name));
  }

  lineAt(side: Side, number: number | undefined): ShownLine | undefined {
    return number === undefined ? undefined : this.#byNumber[side][number];
  }

  /** New lines, if the file has all of them. */
  textOf(first: number, last: number): string | undefined {
    if (!this.lineAt("new", first) || !this.lineAt("new", last)) return undefined;
    const lines = this.#byNumber.new.slice(first, last + 1).filter(Boolean);
    return lines.length === last - first + 1 ? lines.map(({ text }) => text).join("\n") : undefined;
  }

  /** The first call for a section starts to colour it. */
  tokens(line: ShownLine, side: Side): Token[] | undefined {
    const start = line.index - (line.index % SECTION_LINES);
    const known = this.#sections.get(start);
    const section = known ?? signal<Tokens>();
    if (!known) {
      this.#sections.set(start, section);
      void tokensOf(this.lines.slice(start, start + SECTION_LINES), this.#language).then((found) => {
        section.value = found;
      });
    }
    return section.value?.[side].get(line);
  }
}
