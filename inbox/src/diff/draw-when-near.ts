// Draws the parts of a long diff as they near the screen, a little in each frame, and takes down
// those left far behind. So no task grows long, however much has been scrolled through.

const AHEAD_PX = 800;
const ROWS_PER_FRAME = 10;
/** Every row in the page makes styling, layout and garbage collection a little slower. */
const ROWS_KEPT = 500;

interface DrawablePart {
  /** What it costs to draw and to keep, in rows of code. */
  rows: number;
  setDrawn(drawn: boolean): void;
}

const parts = new WeakMap<Element, DrawablePart>();
const observers = new WeakMap<Element, IntersectionObserver>();
const near = new Set<Element>();
/** Those that were near longest ago come first. */
const drawn = new Set<Element>();
let scheduled = false;

const rowsOf = (element: Element) => parts.get(element)?.rows ?? 0;
const undrawn = () => [...near].filter((element) => !drawn.has(element));

function drawSome(): void {
  scheduled = false;
  // After a jump, what is on screen comes before what is merely near it.
  const distance = (element: Element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return Math.max(top - innerHeight / 3, innerHeight / 3 - bottom, 0);
  };
  let rows = 0;
  for (const element of undrawn().sort((a, b) => distance(a) - distance(b))) {
    if (rows >= ROWS_PER_FRAME) break;
    rows += rowsOf(element);
    drawn.add(element);
    parts.get(element)?.setDrawn(true);
  }
  takeDownExcess();
  schedule();
}

function takeDownExcess(): void {
  let rows = [...drawn].reduce((total, element) => total + rowsOf(element), 0);
  for (const element of drawn) {
    if (rows <= ROWS_KEPT) return;
    const inUse = element.contains(document.activeElement) || getSelection()?.containsNode(element, true);
    if (inUse || near.has(element)) continue;
    rows -= rowsOf(element);
    drawn.delete(element);
    parts.get(element)?.setDrawn(false);
  }
}

function schedule(): void {
  if (scheduled || undrawn().length === 0) return;
  scheduled = true;
  // A task of its own just after the frame, so that building and laying out are not one task.
  requestAnimationFrame(() => setTimeout(drawSome));
}

function recordIntersections(entries: IntersectionObserverEntry[]): void {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting && target.isConnected) near.add(target);
    else near.delete(target);
    if (drawn.delete(target)) drawn.add(target);
  }
  schedule();
}

/** Tells a part when to be drawn and when not. Returns a way to stop. */
export function drawWhenNear(element: Element, part: DrawablePart): () => void {
  const root = element.closest(".ask-scroll") ?? document.body;
  const observer =
    observers.get(root) ?? new IntersectionObserver(recordIntersections, { root, rootMargin: `${AHEAD_PX}px 0px` });
  observers.set(root, observer);
  parts.set(element, part);
  observer.observe(element);
  return () => {
    observer.unobserve(element);
    near.delete(element);
    drawn.delete(element);
  };
}
