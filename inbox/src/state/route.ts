import { computed, signal } from "@preact/signals";

export interface Route {
  space?: string;
  askId?: string;
  page?: "settings" | "connect";
}

function read(): Route {
  const [, space, page, askId] = /^\/w\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?/.exec(location.pathname) ?? [];
  try {
    return {
      space: space && decodeURIComponent(space),
      askId: page === "asks" && askId ? decodeURIComponent(askId).toLowerCase() : undefined,
      page: page === "settings" || page === "connect" ? page : undefined,
    };
  } catch {
    return {};
  }
}

export const route = signal(read());
export const openAskId = computed(() => route.value.askId);

addEventListener("popstate", () => {
  route.value = read();
});

export function pathTo({ space = route.peek().space ?? "", askId, page }: Route): string {
  const rest = askId ? `/asks/${encodeURIComponent(askId)}` : page ? `/${page}` : "";
  return `/w/${encodeURIComponent(space)}${rest}`;
}

/** Moving from ask to ask replaces the history entry, so that Back always leads to the list. */
export function go(to: Route, replace = Boolean(route.peek().askId)): void {
  history[replace ? "replaceState" : "pushState"](null, "", pathTo(to));
  route.value = read();
}

/** The props of a link that the router follows, unless it is to open in another tab. */
export function linkTo(to: Route) {
  return {
    href: pathTo(to),
    onClick(event: MouseEvent) {
      if (event.metaKey || event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      go(to);
    },
  };
}
