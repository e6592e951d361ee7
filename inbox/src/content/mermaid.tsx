// A diagram is shown as an `img`, in which a browser runs no script, follows no link and fetches nothing.
import { signal } from "@preact/signals";
import { ZoomIn, ZoomOut } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { classes } from "../lib/text.ts";
import { theme } from "../state/prefs.ts";
import { IconButton } from "../ui/controls.tsx";
import { Spinner } from "../ui/notice.tsx";
import "../styles/diagram.css";
import { AsWritten, SourceToggle } from "./markdown.tsx";
import { type DiagramResult, type Drawing, drawDiagram } from "./mermaid-drawing.ts";
import { Snippet } from "./snippet.tsx";

/** Words stay legible this small. A diagram that would have to shrink further is laid out another way, if it can be. */
const LEGIBLE_SCALE = 0.7;
/** A sequence diagram's own backgrounds are chosen for dark words. */
const OWN_BACKGROUND = /^\s*(rect|box) /m;

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkSystem.matches);
darkSystem.addEventListener("change", ({ matches }) => {
  systemIsDark.value = matches;
});

interface PictureProps {
  drawing: Drawing;
  /** At its own size, to be scrolled. Otherwise all of it fits. */
  enlarged: boolean;
  onDamaged(): void;
}

function Picture({ drawing: { svg, width, height }, enlarged, onDamaged }: PictureProps) {
  const image = useRef<HTMLImageElement>(null);
  useEffect(() => {
    if (!image.current) return;
    const url = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    // Opened on its own it would be a document of this origin, so its address lasts only until it has loaded.
    const revoke = () => URL.revokeObjectURL(url);
    image.current.addEventListener("load", revoke, { once: true });
    image.current.src = url;
    return revoke;
  }, [svg]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class="diagram-scroll" tabIndex={0}>
      <img
        ref={image}
        class="diagram-picture"
        alt="Diagram. Its source has its words."
        style={{ width: `${width}px`, maxWidth: enlarged ? "none" : "100%", aspectRatio: `${width} / ${height}` }}
        onError={onDamaged}
      />
    </div>
  );
}

export function Diagram({ code }: { code: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const [result, setResult] = useState<DiagramResult>();
  const [showsSource, setShowsSource] = useState(false);
  const [enlarged, setEnlarged] = useState(false);
  const onPaper = OWN_BACKGROUND.test(code);
  const dark = !onPaper && (theme.value === "system" ? systemIsDark.value : theme.value === "dark");
  useEffect(() => {
    const shown = new AbortController();
    const width = (frame.current?.clientWidth || innerWidth) / LEGIBLE_SCALE;
    void drawDiagram({ code, dark, width }, shown.signal).then((drawn) => shown.signal.aborted || setResult(drawn));
    return () => shown.abort();
  }, [code, dark]);

  if (result && "problem" in result) {
    return (
      <div ref={frame} class="diagram failed">
        <AsWritten text={code}>This diagram cannot be drawn, so it is shown as written. {result.problem}</AsWritten>
      </div>
    );
  }
  const onDamaged = () => setResult({ problem: "Its picture is damaged." });
  const isWide = result !== undefined && result.width > (frame.current?.clientWidth ?? 0);
  return (
    <div ref={frame} class={classes("diagram", onPaper && "on-paper")}>
      <div class="diagram-controls">
        {isWide && (
          <IconButton
            icon={enlarged ? ZoomOut : ZoomIn}
            label={enlarged ? "Fit the diagram" : "Enlarge the diagram"}
            onClick={() => setEnlarged(!enlarged)}
          />
        )}
        <SourceToggle shown={showsSource} onChange={setShowsSource} label="Diagram source" />
      </div>
      {result ? <Picture drawing={result} enlarged={enlarged} onDamaged={onDamaged} /> : <Spinner />}
      {result?.remark && <p class="caption">{result.remark}</p>}
      {showsSource && <Snippet code={code} />}
    </div>
  );
}
