// Cuts Markdown into tokens, and into passages that know their lines.
import { Marked, type Token, Tokenizer, type Tokens } from "marked";
import { restoreTabs } from "./markdown-tabs.ts";

const PASSAGES_MAX = 200;
const FRONT_MATTER = /^---[ \t]*\n(?=[\w"'$-][^\n:]*:\s)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
/** `>= 5`, `> 5 GB` and `>>> print(x)` are not quotations. */
const QUOTATION = /^ {0,3}>>?(\s|$)(?!\p{Sc}?\d+(?!\d|[.)]\s))/u;
/** `* * * * *` and `* 5 * * 1` are schedules, not rules or lists. */
const SCHEDULE = /^ {0,3}\*( +[*\d][*\d,/-]*){4}(\s|$)/;
const LONE_SIGN = /^ {0,3}[-+*]\s*$/;
/** `# of rows` is a count. */
const NUMBER_SIGN = /^ {0,3}# of /;

const CELL_PIECE = /\\.|[^\\|]+|[\\|]/gs;
const CELL_PIECE_OR_CODE = /\\.|`[^`]+`|[^\\|`]+|[\\|`]/gs;

function cellsOf(row: string, pieces: RegExp): string[] {
  const cells = [""];
  for (const piece of row.trim().match(pieces) ?? []) cells.push(piece === "|" ? "" : cells.pop() + piece);
  if (cells[0] === "") cells.shift();
  if (cells.at(-1) === "") cells.pop();
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** Which cell is the surplus cannot be told, so such a row is one cell that holds all of it. */
function rowOf(row: string, columns: number): string[] {
  const readings = [CELL_PIECE, CELL_PIECE_OR_CODE].map((pieces) => cellsOf(row, pieces));
  return readings.find((cells) => cells.length <= columns) ?? [row.trim()];
}

/** CommonMark strips each line of a paragraph, which would flatten code or a tree that has no fence. */
function indented<Kind extends Tokens.Paragraph | Tokens.Text>({ lexer }: Tokenizer, token: Kind | undefined) {
  const queued = lexer.inlineQueue.at(-1);
  if (token && queued) queued.src = token.text = token.raw.replace(/\n$/, "");
  return token;
}

const marked = new Marked({
  gfm: true,
  breaks: true,
  tokenizer: {
    // With no HTML tokens, `Vec<String>` in a sentence shows as written.
    html: () => undefined,
    tag: () => undefined,
    // Emphasis is found afterwards, by stricter rules.
    emStrong: () => undefined,
    del: () => undefined,
    blockquote: (source) => (QUOTATION.test(source) ? false : undefined),
    heading: (source) => (NUMBER_SIGN.test(source) ? undefined : false),
    hr: (source) => (SCHEDULE.test(source) ? undefined : false),
    list(source) {
      if (SCHEDULE.test(source) || LONE_SIGN.test(source)) return undefined;
      const list = Tokenizer.prototype.list.call(this, source);
      if (list) restoreTabs(list);
      return list;
    },
    paragraph(source) {
      return indented(this, Tokenizer.prototype.paragraph.call(this, source));
    },
    text(source) {
      return indented(this, Tokenizer.prototype.text.call(this, source));
    },
    // GFM drops the cells beyond the header's. Most come from a pipe in code.
    table(source) {
      const table = Tokenizer.prototype.table.call(this, source);
      if (!table) return undefined;
      const rows = table.raw.split("\n").slice(2);
      table.rows = rows.map((row) =>
        rowOf(row, table.header.length).map(
          (text, column): Tokens.TableCell => ({
            text,
            tokens: this.lexer.inline(text),
            header: false,
            align: table.align[column] ?? null,
          }),
        ),
      );
      return table;
    },
  },
});

export function lex(markdown: string): Token[] {
  const text = markdown.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const [raw, metadata] = FRONT_MATTER.exec(text) ?? [];
  if (!raw) return marked.lexer(text);
  return [{ type: "frontMatter", raw, text: metadata }, ...marked.lexer(text.slice(raw.length))];
}

export const lexLine = (line: string): Token[] => new marked.Lexer(marked.defaults).inlineTokens(line);

/** A paragraph, list or the like, with the lines of the source that it came from. */
export interface Passage {
  tokens: Token[];
  source: string;
  line: number;
  endLine: number;
}

const newlines = (text: string) => text.split("\n").length - 1;

/** Removed and added lines of an unfenced diff are read as lists, one after the other. */
export const areSignedLists = (one: Token | undefined, other: Token | undefined): boolean =>
  one?.type === "list" && other?.type === "list" && [one, other].some(({ raw }) => raw.trimStart().startsWith("+"));

export function passagesOf(text: string): Passage[] {
  const tokens = lex(text);
  const isShown = ({ type }: Token) => type !== "space";
  const perPassage = Math.ceil(tokens.filter(isShown).length / PASSAGES_MAX);
  const passages: Passage[] = [];
  let line = 1;
  for (const [index, token] of tokens.entries()) {
    const last = passages.at(-1);
    const endLine = line + newlines(token.raw.trimEnd());
    if (last && (last.tokens.length < perPassage || areSignedLists(tokens[index - 1], token))) {
      last.source += token.raw;
      if (isShown(token)) Object.assign(last, { endLine }).tokens.push(token);
    } else if (isShown(token)) passages.push({ tokens: [token], source: token.raw, line, endLine });
    line += newlines(token.raw);
  }
  return passages;
}
