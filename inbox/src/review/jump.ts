/** Scrolls to the next or previous of some elements, counting from the top of the view. */
export function jump(selector: string, step: 1 | -1): HTMLElement | undefined {
  const top = document.querySelector(".ask-scroll")?.getBoundingClientRect().top ?? 0;
  const offset = (element: Element) => element.getBoundingClientRect().top - top;
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  const target = step > 0 ? all.find((each) => offset(each) > 16) : all.findLast((each) => offset(each) < -1);
  target?.scrollIntoView();
  return target;
}
