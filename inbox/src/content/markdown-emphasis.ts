// Finds emphasis. CommonMark also finds it in `2*3*4`, `*/*.log` and `__init__.py`, and drops the marks. Here a pair
// counts only around whole words, and in any doubt the marks stay.
import { element, type Part } from "./markdown-parts.ts";

/** Text, or something finished such as a code span, with its source. */
export interface Piece {
  raw: string;
  parts?: Part[];
}

/** Scripts that put no space between words, or between a word and its ending. */
const UNSPACED =
  "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\u3000-\\u303f\\uff00-\\uffefー";
const WORD = "\\p{L}\\p{N}";

const pattern = (source: string) => new RegExp(source, "u");

/** One `*` or `_`, and `__`, are common in names and globs, so they need more to go on than `**` and `~~`. */
const WEAK = {
  beforeOpening: pattern(`(^|\\s[*_~]*|^[*_~]+|[(\\[“‘«—–${UNSPACED}])$`),
  afterOpening: pattern(`^([${WORD}\\p{Extended_Pictographic}\\p{Sc}\`"“‘«¿¡]|[*_(\\[]+[${WORD}\`])`),
  beforeClosing: pattern(
    `([${WORD}\\p{M}\\p{Extended_Pictographic}\`%"”’»${UNSPACED}]|[${WORD}\`)\\]"][.!?:,…)\\]*_]+)$`,
  ),
  afterClosing: pattern(`^([*_~]*[.,;:!?)\\]”’»…]*(\\s|$)|['’]s|[—–${UNSPACED}])`),
};
const STRONG = {
  beforeOpening: pattern(`(^|[^${WORD}\\\\/.)\\]]|[${UNSPACED}]|\\*/)$`),
  afterOpening: pattern(`^([^\\s/,;)\\]]|/[${WORD}])`),
  beforeClosing: pattern("[^\\s/\\\\(]$"),
  afterClosing: pattern(`^($|[^${WORD}/.]|\\.(?![${WORD}*])|/\\*\\*[${WORD}]|[${UNSPACED}])`),
};
const RULES: Record<string, typeof WEAK> = { "*": WEAK, _: WEAK, __: WEAK, "**": STRONG, "***": STRONG, "~~": STRONG };
const CONTEXT_CHARS = 8;

/** Nothing tells `is *not* safe` from `rm *test*`, so italics keep their marks unless they are a sentence or a line. */
const isProse = (inside: string, isWholeLine: boolean) => /\s/.test(inside) && (isWholeLine || /[.!?:)]$/.test(inside));

function wrapped(mark: string, children: Part[], prose: boolean): Part[] {
  if (mark === "~~") return [element("del", children)];
  if (mark.length > 1) return [element("strong", mark.length === 2 ? children : [element("em", children)])];
  const kept = element("span", [mark], { class: "mark" });
  return prose ? [element("em", children)] : [kept, element("em", children), kept];
}

/** `__init__`, `_a_b_` and `*test.*` are names. */
function isName(mark: string, inside: string): boolean {
  if (RULES[mark] === STRONG || /\s/.test(inside)) return false;
  return mark === "__" || /[*_./\\]/.test(inside.replace(/^\*\*(.+)\*\*$/, "$1"));
}

interface Opening {
  mark: string;
  /** Where the mark is among the parts, and where it ends in the source. */
  part: number;
  end: number;
}

export function withEmphasis(pieces: Piece[]): Part[] {
  const source = pieces.map(({ raw }) => raw).join("");
  const parts: Part[] = [];
  /** A mark that opens again gives up its earlier opening, so this holds one of each at most. */
  let open: Opening[] = [];

  function close(mark: string, at: number): boolean {
    const opening = open.find((each) => each.mark === mark);
    if (!opening) return false;
    const inside = source.slice(opening.end, at);
    if (isName(mark, inside)) {
      open = open.filter((each) => each !== opening);
      return false;
    }
    open = open.slice(0, open.indexOf(opening));
    const prose = isProse(inside, inside.length + 2 * mark.length === source.length);
    parts.push(...wrapped(mark, parts.splice(opening.part).slice(1), prose));
    return true;
  }

  /** `***` may end both of `**bold *and more***`. */
  function closeBoth(at: number): boolean {
    const [outer, inner] = open.slice(-2);
    if (!outer || !inner || outer.mark + inner.mark !== "***" || !close(inner.mark, at)) return false;
    if (!close(outer.mark, at)) parts.push(outer.mark);
    return true;
  }

  function addMark(mark: string, at: number, rules: typeof WEAK): void {
    const end = at + mark.length;
    const [before, after] = [source.slice(Math.max(at - CONTEXT_CHARS, 0), at), source.slice(end, end + CONTEXT_CHARS)];
    const mayClose = rules.beforeClosing.test(before) && rules.afterClosing.test(after);
    if (mayClose && (close(mark, at) || (mark === "***" && closeBoth(at)))) return;
    if (rules.beforeOpening.test(before) && rules.afterOpening.test(after)) {
      open = [...open.filter((each) => each.mark !== mark), { mark, part: parts.length, end }];
    }
    parts.push(mark);
  }

  let at = 0;
  for (const piece of pieces) {
    for (const part of piece.parts ?? []) parts.push(part);
    let offset = at;
    for (const text of piece.parts ? [] : piece.raw.split(/(\*+|_+|~+)/)) {
      const rules = Object.hasOwn(RULES, text) && RULES[text];
      if (rules) addMark(text, offset, rules);
      else if (text) parts.push(text);
      offset += text.length;
    }
    at += piece.raw.length;
  }
  return parts;
}
