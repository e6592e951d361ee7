// Mermaid runs off the page's thread, where it has no document to touch and a slow layout cannot freeze the page.
import mermaid from "mermaid";
import { clip } from "../lib/text.ts";
import type { DiagramJob, DiagramResult } from "./mermaid-drawing.ts";

/** A picture can use only the system's fonts. */
const FONT = "Helvetica, Arial, sans-serif";

/** A Gantt chart takes the width that it is given, and its dates overlap in less than this. */
const GANTT_WIDTH = 1_100;
/** Warnings that something was left out. The others are about settings, styles and links. */
const OMISSION = /_NOT_(RENDERED|DRAWN)$|^PLACEHOLDER$|^EMBED_(DEPTH|NO_TYPE|UNAVAILABLE)$/;
const PROBLEM_CHARS_MAX = 200;

const firstLine = (message: string) => clip(message.split("\n")[0] ?? "", PROBLEM_CHARS_MAX);

function problemOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const isUnknown = "code" in error && error.code === "UNSUPPORTED_DIAGRAM";
  return isUnknown ? "Its first line names no kind of diagram." : firstLine(error.message);
}

async function draw({ code, dark, width: availableWidth }: DiagramJob): Promise<DiagramResult> {
  try {
    const { svg, width, height, warnings } = await mermaid.render("diagram", code, {
      availableWidth,
      config: {
        securityLevel: "strict",
        linkSchemes: [],
        suppressErrorRendering: true,
        theme: dark ? "redux-dark-color" : "redux-color",
        fontFamily: FONT,
        gantt: { useWidth: GANTT_WIDTH },
        // A diagram's own theme would be unreadable on one of the two backgrounds.
        secure: ["theme", "themeCSS", "themeVariables", "darkMode", "fontFamily"],
      },
    });
    const warning = warnings.find((each) => OMISSION.test(each.code));
    return { svg, width, height, remark: warning && firstLine(warning.message) };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

addEventListener("message", async ({ data }: MessageEvent<DiagramJob>) => postMessage(await draw(data)));
