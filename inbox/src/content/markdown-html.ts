// Agent text is hostile. Three things stand between it and the page: raw HTML is written out as
// text, the result is sanitised against a short list, and the content security policy backs both.
import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";

const SAFE_URL = /^(https?:\/\/|mailto:)/i;
const TAGS = "p br hr h1 h2 h3 h4 h5 h6 strong em del code pre blockquote ul ol li a table thead tbody tr th td";
const PASSAGES_MAX = 200;

const marked = new Marked({
  gfm: true,
  breaks: true,
  // With no HTML tokens, `Vec<String>` in a sentence shows as written.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    // Loading an image would tell its host that the ask was read, and could carry data out in the address.
    image({ raw, href, text }) {
      const label = `Image not loaded: ${text || href}`;
      return this.link({ type: "link", raw, href, text: label, tokens: [{ type: "escape", raw, text: label }] });
    },
  },
});

export function toFragment(tokens: Token[]): DocumentFragment {
  const fragment = DOMPurify.sanitize(marked.parser(tokens), {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["href", "align", "start", "class"],
    ALLOW_DATA_ATTR: false,
    ALLOW_ARIA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) throw new Error("The sanitiser refused this text.");
  for (const link of fragment.querySelectorAll("a")) {
    const href = link.getAttribute("href") ?? "";
    if (SAFE_URL.test(href))
      Object.assign(link, { target: "_blank", rel: "noopener noreferrer nofollow", title: href });
    else link.replaceWith(...link.childNodes);
  }
  // A wide table scrolls, so the keyboard must reach it.
  for (const table of fragment.querySelectorAll("table")) table.tabIndex = 0;
  return fragment;
}

/** A paragraph, list or the like, with the lines of the source that it came from. */
export interface Passage {
  tokens: Token[];
  source: string;
  line: number;
  endLine: number;
}

export const lex = (text: string): Token[] => marked.lexer(text);

const newlines = (text: string) => text.split("\n").length - 1;

export function passagesOf(text: string): Passage[] {
  const tokens = lex(text);
  const isShown = ({ type }: Token) => type !== "space" && type !== "def";
  const perPassage = Math.ceil(tokens.filter(isShown).length / PASSAGES_MAX);
  const passages: Passage[] = [];
  let line = 1;
  for (const token of tokens) {
    const last = passages.at(-1);
    const endLine = line + newlines(token.raw.trimEnd());
    if (last && last.tokens.length < perPassage) {
      last.source += token.raw;
      if (isShown(token)) Object.assign(last, { endLine }).tokens.push(token);
    } else if (isShown(token)) passages.push({ tokens: [token], source: token.raw, line, endLine });
    line += newlines(token.raw);
  }
  return passages;
}
