// What Markdown is drawn from. Agent text is only ever a string in here, never HTML, so there is nothing to sanitise.

type Tag =
  | `h${1 | 2 | 3 | 4 | 5 | 6}`
  | ("p" | "blockquote" | "hr" | "br" | "ul" | "ol" | "li" | "dl" | "dt" | "dd")
  | ("table" | "thead" | "tbody" | "tr" | "th" | "td")
  | ("strong" | "em" | "del" | "code" | "span");

export type Part =
  | string
  | { kind: "element"; tag: Tag; children: Part[]; class?: string; align?: string; columns?: number; marker?: string }
  | { kind: "link"; href: string; children: Part[] }
  /** `children` stand in for it unless it came with the text. */
  | { kind: "image"; href: string; alt: string; children: Part[] }
  | { kind: "fence"; info: string; code: string };

export type ElementPart = Extract<Part, { kind: "element" }>;

export const element = (tag: Tag, children: Part[] = [], more?: Partial<ElementPart>): ElementPart => ({
  kind: "element",
  tag,
  children,
  ...more,
});

/** Every character that the parts show. */
export function textOf(parts: Part[]): string {
  const texts = parts.map((part) => {
    if (typeof part === "string") return part;
    if (part.kind === "fence") return `${part.info}\n${part.code}`;
    if (part.kind !== "element") return textOf(part.children);
    return part.tag === "br" ? "\n" : (part.marker ?? "") + textOf(part.children);
  });
  return texts.join("");
}
