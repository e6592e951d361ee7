// Keyboard shortcuts. One listener serves the whole page, so the rules about typing are stated once.
import { useLayoutEffect, useRef } from "preact/hooks";

/** By key name, such as `j`, `shift+y`, `mod+enter` or `?`. Returning false passes the key on. */
export type Bindings = Record<string, ((event: KeyboardEvent) => unknown) | false | undefined>;

/** Holding any other key down must not answer one ask after another. */
const REPEATING = new Set(["j", "k", "n", "p", "arrowdown", "arrowup"]);
const COMPOSITION_KEY_CODE = 229;

const RUN_ON_PAUSE_MS = 1_500;

let lastTyped: { field: Element; at: number } | undefined;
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

/**
 * A box can vanish in mid-sentence, when its ask is withdrawn or answered elsewhere. The rest of the
 * sentence must not run as shortcuts, so keys do nothing until the typing pauses.
 */
function isRunOnTyping({ target, timeStamp }: KeyboardEvent, name: string): boolean {
  const orphaned = lastTyped?.field.isConnected === false && timeStamp - lastTyped.at < RUN_ON_PAUSE_MS;
  const field = isTextField(target) ? target : orphaned ? lastTyped?.field : undefined;
  const leaving = name === "escape" || (name.endsWith("+enter") && name.startsWith("mod+"));
  lastTyped = field && !leaving ? { field, at: timeStamp } : undefined;
  return orphaned && !isTextField(target);
}

function dispatch(event: KeyboardEvent): void {
  // Autofill sends key events without a key.
  if (!event.key) return;
  const name = keyName(event);
  if (isRunOnTyping(event, name) || event.defaultPrevented || event.altKey || document.querySelector("dialog[open]"))
    return;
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
addEventListener("pointerdown", () => {
  lastTyped = undefined;
});
