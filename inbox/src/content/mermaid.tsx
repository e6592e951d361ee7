// A diagram is shown as an `img`, in which a browser runs no script, follows no link and fetches nothing.
import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { clip } from "../lib/text.ts";
import { theme } from "../state/prefs.ts";
import { Spinner } from "../ui/notice.tsx";
import { AsWritten, SourceToggle } from "./markdown.tsx";
import { type DiagramResult, type Drawing, drawDiagram } from "./mermaid-drawing.ts";
import { Snippet } from "./snippet.tsx";

/** A diagram shrinks this far to fit, and then scrolls, so that its words stay legible. */
const SCALE_MIN = 0.7;
const PROBLEM_CHARS_MAX = 200;

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkSystem.matches);
darkSystem.addEventListener("change", ({ matches }) => {
  systemIsDark.value = matches;
});

function Picture({ drawing: { svg, width, height }, onDamaged }: { drawing: Drawing; onDamaged(): void }) {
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
        style={{ width: `${width}px`, minWidth: `${width * SCALE_MIN}px`, aspectRatio: `${width} / ${height}` }}
        onError={onDamaged}
      />
    </div>
  );
}

export function Diagram({ code }: { code: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const [result, setResult] = useState<DiagramResult>();
  const [showsSource, setShowsSource] = useState(false);
  const dark = theme.value === "system" ? systemIsDark.value : theme.value === "dark";
  useEffect(() => {
    const shown = new AbortController();
    const width = (frame.current?.clientWidth || innerWidth) / SCALE_MIN;
    void drawDiagram({ code, dark, width }, shown.signal).then((drawn) => shown.signal.aborted || setResult(drawn));
    return () => shown.abort();
  }, [code, dark]);

  if (result && "problem" in result) {
    return (
      <div ref={frame} class="diagram failed">
        <AsWritten text={code}>
          This diagram cannot be drawn, so it is shown as written. {clip(result.problem, PROBLEM_CHARS_MAX)}
        </AsWritten>
      </div>
    );
  }
  const onDamaged = () => setResult({ problem: "Its picture is damaged." });
  return (
    <div ref={frame} class="diagram">
      <SourceToggle shown={showsSource} onChange={setShowsSource} label="Diagram source" />
      {result ? <Picture drawing={result} onDamaged={onDamaged} /> : <Spinner />}
      {showsSource && <Snippet code={code} />}
    </div>
  );
}
