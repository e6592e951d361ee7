// Keyboard shortcuts. One listener serves the whole page, so the rules about typing are stated once.
import { useLayoutEffect, useRef } from "preact/hooks";

/** By key name, such as `j`, `shift+y`, `mod+enter` or `?`. Returning false passes the key on. */
export type Bindings = Record<string, ((event: KeyboardEvent) => unknown) | false | undefined>;

/** Holding any other key down must not answer one ask after another. */
const REPEATING = new Set(["j", "k", "n", "p", "arrowdown", "arrowup"]);
const COMPOSITION_KEY_CODE = 229;

const layers = new Set<{ current: Bindings }>();
const general = new WeakSet<object>();

export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

export function isTextField(target: unknown): target is HTMLInputElement | HTMLTextAreaElement {
  if (target instanceof HTMLInputElement) return !["checkbox", "radio", "file"].includes(target.type);
  return target instanceof HTMLTextAreaElement;
}

export function keyName(event: KeyboardEvent): string {
  const key = event.key.toLowerCase();
  // Which signs and digits need Shift depends on the layout, so it counts only with letters and named keys.
  const shift = event.shiftKey && /^[a-z]/.test(key);
  return `${event.metaKey || event.ctrlKey ? "mod+" : ""}${shift ? "shift+" : ""}${key}`;
}

/** Binds keys while a component is mounted. `fallback` bindings yield to all others. */
export function useKeys(bindings: Bindings, { fallback = false } = {}): void {
  const layer = useRef(bindings);
  layer.current = bindings;
  useLayoutEffect(() => {
    layers.add(layer);
    if (fallback) general.add(layer);
    return () => void layers.delete(layer);
  }, [fallback]);
}

/** Enter and Escape belong to an input method while it composes. Safari sends them just after, marked by key code. */
function shieldComposition(event: KeyboardEvent): void {
  if (!event.isComposing && event.keyCode !== COMPOSITION_KEY_CODE) return;
  event.stopImmediatePropagation();
  if (!event.isComposing && ["Enter", "Escape"].includes(event.key)) event.preventDefault();
}

function dispatch(event: KeyboardEvent): void {
  // Autofill sends key events without a key.
  if (event.defaultPrevented || event.altKey || !event.key || document.querySelector("dialog[open]")) return;
  const name = keyName(event);
  const typing = isTextField(event.target) || event.target instanceof HTMLSelectElement;
  if (typing && name === "escape") {
    event.target.blur();
    return;
  }
  if ((typing && !name.startsWith("mod+")) || (event.repeat && !REPEATING.has(name))) return;
  for (const layer of [...layers].sort((a, b) => Number(general.has(a)) - Number(general.has(b)))) {
    const action = layer.current[name];
    if (!action || action(event) === false) continue;
    event.preventDefault();
    return;
  }
}

addEventListener("keydown", shieldComposition, { capture: true });
addEventListener("keydown", dispatch);
