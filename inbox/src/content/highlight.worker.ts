// Highlighting runs off the page's thread, so a slow grammar or hostile code cannot freeze it.
import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";
import type { HighlightJob, Token } from "./highlight.ts";

const lowlight = createLowlight({ ...common, dockerfile });
lowlight.registerAlias({ xml: ["vue", "svelte", "astro"], json: ["jsonl", "json5", "webmanifest"], bash: ["env"] });

type Tree = ReturnType<typeof lowlight.highlight>;

function tokenize({ code, language }: HighlightJob): Token[][] {
  if (!lowlight.registered(language)) return [];
  const lines: Token[][] = [[]];
  const walk = (nodes: Tree["children"], scope: string) => {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, String(node.properties.className).replace(/,.*/, ""));
      if (node.type !== "text") continue;
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push([text.length, scope]);
      }
    }
  };
  walk(lowlight.highlight(language, code).children, "");
  return lines;
}

addEventListener("message", ({ data }: MessageEvent<HighlightJob>) => postMessage(tokenize(data)));
