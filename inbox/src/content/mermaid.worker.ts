// Mermaid runs off the page's thread, where it has no document to touch and a slow layout cannot freeze the page.
import mermaid from "mermaid";
import type { DiagramJob, DiagramResult } from "./mermaid-drawing.ts";

/** A picture can use only the system's fonts. */
const FONT = "Helvetica, Arial, sans-serif";

async function draw({ code, dark, width: availableWidth }: DiagramJob): Promise<DiagramResult> {
  try {
    const { svg, width, height } = await mermaid.render("diagram", code, {
      availableWidth,
      config: {
        securityLevel: "strict",
        linkSchemes: [],
        suppressErrorRendering: true,
        theme: dark ? "redux-dark-color" : "redux-color",
        fontFamily: FONT,
        // A diagram's own theme would be unreadable on one of the two backgrounds.
        secure: ["theme", "themeCSS", "themeVariables", "darkMode", "fontFamily"],
      },
    });
    return { svg, width, height };
  } catch (error) {
    return { problem: error instanceof Error ? error.message : String(error) };
  }
}

addEventListener("message", async ({ data }: MessageEvent<DiagramJob>) => postMessage(await draw(data)));
