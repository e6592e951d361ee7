import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { classes } from "../lib/text.ts";
import { drawWhenNear } from "./draw-when-near.ts";

interface Props {
  class: string;
  /** What it costs to draw, in rows of code. */
  rows: number;
  /** Its height in pixels until it has been measured. */
  estimate: number;
  /** It is drawn wherever it is, as for an open editor, which must keep its place and focus. */
  pinned?: boolean;
  /** It is likely to be on screen, so it does not wait to be told. */
  first?: boolean;
  children(): ComponentChildren;
}

/** Draws its children while they are near the screen. Otherwise it only takes their room. */
export function WhenNear({ class: name, rows, estimate, pinned, first = false, children }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(first);
  /** What it measured when last drawn, so that taking it down moves nothing. A new estimate outdates that. */
  const measured = useRef({ estimate, height: estimate });
  if (measured.current.estimate !== estimate) measured.current = { estimate, height: estimate };

  useEffect(() => {
    const drawn = element.current;
    if (!drawn) return;
    const setDrawn = (wanted: boolean) => {
      if (!wanted) measured.current.height = drawn.getBoundingClientRect().height;
      setNear(wanted);
    };
    return drawWhenNear(drawn, { rows, setDrawn });
  }, [rows]);

  const shown = near || pinned;
  return (
    <div
      ref={element}
      class={classes(name, !shown && "undrawn")}
      style={shown ? undefined : { height: `${measured.current.height}px` }}
    >
      {shown && children()}
    </div>
  );
}

export const inGroupsOf = <T,>(size: number, items: T[]): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, nth) => items.slice(nth * size, (nth + 1) * size));
