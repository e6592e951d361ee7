// The text of a paragraph, heading or cell. Backslashes and entities stay as written: far more of them are in paths
// and patterns than are meant as escapes.
import type { MarkedToken, Token, Tokens } from "marked";
import { type Piece, withEmphasis } from "./markdown-emphasis.ts";
import { lexLine } from "./markdown-lexer.ts";
import { element, type Part, textOf } from "./markdown-parts.ts";

const SAFE_URL = /^(https?:\/\/|mailto:)/i;
const WRAPPED_WORDS_MIN = 8;
const LOOK_BACK_CHARS = 200;

/** A link's label and what follows it: `(address "title")`, `[reference]` or nothing. */
function labelAndTarget({ raw, tokens }: Tokens.Link | Tokens.Image): [label: Part[], target: string] | undefined {
  const label = `[${tokens.map((token) => token.raw).join("")}]`;
  const from = raw.indexOf("[");
  return raw.startsWith(label, from) ? [inlineParts(tokens), raw.slice(from + label.length)] : undefined;
}

const linkTo = (href: string, children: Part[]): Part => ({ kind: "link", href, children });
const aside = (target: string) => element("span", [` ${target}`], { class: "target" });

function linkParts(link: Tokens.Link): Part[] {
  const { href, raw } = link;
  const [label, target] = (raw.startsWith("[") && labelAndTarget(link)) || [];
  // `handlers[i](event)` is a link to CommonMark, and so is `<std::string>`.
  if (!SAFE_URL.test(href)) return label ? ["[", ...label, `]${target}`] : [raw];
  if (!label || !target?.startsWith("(")) return [linkTo(href, [raw])];
  // An image is a button or a link itself.
  if (link.tokens.some(({ type }) => type === "image")) return [...label, " ", linkTo(href, [target])];
  return target === `(${textOf(label)})` ? [linkTo(href, label)] : [linkTo(href, label), aside(target)];
}

/** Loading an image would tell its host that the ask was read, and could carry data out in the address. */
function imagePart(image: Tokens.Image): Part {
  const { href, raw, text: alt } = image;
  const [label, target] = labelAndTarget(image) ?? [];
  if (!SAFE_URL.test(href) || !label || !target) return { kind: "image", href, alt, children: [raw] };
  return element("span", [linkTo(href, ["Image not loaded", alt && ": ", ...label]), aside(target)]);
}

function codeParts({ raw, text }: Tokens.Codespan, before: string): Part[] {
  // Some keyboards make a backtick the easiest apostrophe.
  if (/[a-z]$/i.test(before) && /^`(s|t|d|m|ll|re|ve) /.test(raw)) return [raw];
  // CommonMark would join two commands into one line.
  return [element("code", [raw.includes("\n") ? raw.replace(/^`+|`+$/g, "") : text])];
}

/** A break after a full line of prose is most likely an editor's. One after a command or a short line is meant. */
function breakParts({ raw }: Tokens.Br, before: string): Part[] {
  const isWrap = raw === "\n" && (before.match(/(?<=\s)\p{L}+[,.]?\s/gu)?.length ?? 0) >= WRAPPED_WORDS_MIN;
  if (isWrap) return [element("span", [raw], { class: "wrap" })];
  const [ending = "", indent = ""] = raw.split("\n");
  return [ending.trim(), element("br"), indent];
}

/** `before` is what comes before the token on its line. */
function partsOf(token: MarkedToken, before: string): Part[] | undefined {
  switch (token.type) {
    case "text":
      return undefined;
    case "codespan":
      return codeParts(token, before);
    case "br":
      return breakParts(token, before);
    case "checkbox":
      return [token.checked ? "☑ " : "☐ "];
    case "link":
      return linkParts(token);
    case "image":
      return [imagePart(token)];
    default:
      return [token.raw];
  }
}

/** Neighbouring strings become one, so that a sentence is one text node to the browser's Find and selection. */
function joined(parts: Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    const last = result.at(-1);
    if (typeof part === "string" && typeof last === "string") result[result.length - 1] = last + part;
    else if (typeof part !== "string" && part.kind === "element") {
      result.push({ ...part, children: joined(part.children) });
    } else if (part !== "") result.push(part);
  }
  return result;
}

export function inlineParts(tokens: Token[]): Part[] {
  const pieces: Piece[] = [];
  let line = "";
  for (const token of tokens) {
    const last = pieces.at(-1);
    const parts = partsOf(token as MarkedToken, line);
    line = token.type === "br" ? "" : (line + token.raw).slice(-LOOK_BACK_CHARS);
    if (last && !last.parts && !parts) last.raw += token.raw;
    else pieces.push({ raw: token.raw, parts });
  }
  return joined(withEmphasis(pieces));
}

/** Struck words mean the opposite without their line. */
function withStrikes(part: Part): Part {
  if (typeof part === "string" || part.kind === "fence") return part;
  const children = part.children.map(withStrikes);
  return { ...part, children: part.kind === "element" && part.tag === "del" ? ["~~", ...children, "~~"] : children };
}

/** One line of Markdown without the marks that are only formatting. */
export const plainLine = (line: string): string =>
  textOf(inlineParts(lexLine(line.replace(/^#{1,6} (?!of )/, ""))).map(withStrikes));
