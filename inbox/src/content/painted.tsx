import type { ComponentChild } from "preact";
import { classes } from "../lib/text.ts";
import type { Token } from "./highlight.ts";

export type Range = [start: number, end: number];

/**
 * Controls, marks that reorder text, and what has no width: each could make text read otherwise than it runs. Joiners
 * and the few tags that spell a flag are part of ordinary writing.
 */
const UNSEEN =
  /([^\P{Cc}\t\n]|[\u200b\u2028-\u202e\u2060-\u2069\ufeff]|(?<!\u{1f3f4}[\u{e0061}-\u{e007a}]{0,5})[\u{e0000}-\u{e007f}])/u;

function revealed(text: string): ComponentChild {
  if (!UNSEEN.test(text)) return text;
  return text.split(UNSEEN).map((part, index) => {
    if (index % 2 === 0) return part;
    const code = part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return <span key={index} class="unseen" data-code={`U+${code}`} />;
  });
}

/** One line of code, coloured by its tokens and with its changed words marked. */
export function paint(text: string, tokens: Token[] = [], changed: Range[] = []): ComponentChild[] {
  const parts: ComponentChild[] = [];
  let at = 0;
  let tokenEnd = 0;
  for (const [length, scope] of [...tokens, [text.length, ""] as Token]) {
    tokenEnd = Math.min(tokenEnd + length, text.length);
    while (at < tokenEnd) {
      const range = changed.find(([, end]) => end > at);
      const inside = range !== undefined && range[0] <= at;
      const end = Math.min(tokenEnd, range ? range[inside ? 1 : 0] : tokenEnd);
      const style = classes(scope, inside && "changed");
      const piece = revealed(text.slice(at, end));
      parts.push(style ? <span class={style}>{piece}</span> : piece);
      at = end;
    }
  }
  return parts;
}
