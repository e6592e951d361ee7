import { MessageSquarePlus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { useKeys } from "../lib/keys.ts";
import { Key } from "../ui/controls.tsx";
import type { Commenting } from "./commenting.ts";
import { selectedAnchor, selectedRange } from "./selected.ts";

const BUTTON_WIDTH_PX = 130;

export function SelectionButton({ commenting }: { commenting: Commenting }) {
  const [position, setPosition] = useState<{ top: string; left: string }>();
  const shown = position !== undefined;
  useEffect(() => {
    function follow() {
      const box = [...(selectedRange()?.getClientRects() ?? [])].at(-1);
      const left = box && Math.max(8, Math.min(box.right - BUTTON_WIDTH_PX / 2, innerWidth - BUTTON_WIDTH_PX));
      setPosition(box && { top: `${box.bottom + 10}px`, left: `${left}px` });
    }
    const listening = new AbortController();
    // Reading the selection forces a layout, which plain scrolling should not pay for.
    for (const type of shown ? ["selectionchange", "scroll"] : ["selectionchange"]) {
      document.addEventListener(type, follow, { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, [shown]);

  function comment(): boolean {
    const selected = selectedAnchor();
    if (!selected) return false;
    getSelection()?.removeAllRanges();
    commenting.start(selected.anchor, selected.view);
    return true;
  }
  useKeys({ c: () => comment() || focusFirstPlaceInView() });

  if (!position) return null;
  return (
    // Pressing would otherwise clear the selection before the click.
    <button
      type="button"
      class="button primary floating"
      style={position}
      onMouseDown={(event) => event.preventDefault()}
      onClick={comment}
    >
      <MessageSquarePlus /> Comment <Key name="C" />
    </button>
  );
}

/** With nothing highlighted, the keyboard starts from the first line or paragraph on screen. */
function focusFirstPlaceInView(): void {
  const view = document.querySelector(".ask-scroll")?.getBoundingClientRect();
  const inView = (element: Element) => {
    const { top } = element.getBoundingClientRect();
    return view !== undefined && top > view.top + 80 && top < view.bottom;
  };
  const first = (selector: string) => [...document.querySelectorAll<HTMLElement>(selector)].find(inView);
  (first("[data-block] button.gutter") ?? first(".add-comment button"))?.focus();
}
