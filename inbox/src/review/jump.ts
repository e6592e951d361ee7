/** Scrolls to the next or previous of some elements, counting from the top of the view. */
export function jump(selector: string, step: 1 | -1): HTMLElement | undefined {
  const top = document.querySelector(".ask-scroll")?.getBoundingClientRect().top ?? 0;
  const offset = (element: Element) =>
    element.getBoundingClientRect().top - top - Number.parseFloat(getComputedStyle(element).scrollMarginTop);
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  const target = step > 0 ? all.find((each) => offset(each) > 16) : all.findLast((each) => offset(each) < -1);
  if (target) scrollAndHold(target);
  return target;
}

let holding: AbortController | undefined;

/** Scrolls to an element, and keeps it there while what is around it loads, until the person takes over. */
export function scrollAndHold(element: Element): void {
  holding?.abort();
  const hold = new AbortController();
  holding = hold;
  element.scrollIntoView();
  const scroller = element.closest(".ask-scroll");
  if (!scroller?.firstElementChild) return;
  const resizes = new ResizeObserver(() => element.scrollIntoView());
  resizes.observe(scroller.firstElementChild);
  hold.signal.onabort = () => resizes.disconnect();
  const options = { signal: hold.signal, capture: true, passive: true };
  for (const input of ["pointerdown", "wheel", "keydown"]) addEventListener(input, () => hold.abort(), options);
  // The browser's Find and a screen reader scroll without any of those.
  const isInView = () => Math.abs(element.getBoundingClientRect().top) < innerHeight;
  scroller.addEventListener("scroll", () => isInView() || hold.abort(), options);
}
