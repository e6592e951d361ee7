// Keeps the page and its scripts, so the inbox opens with no network. API responses are never kept.

const CACHE = "loopback-shell";
const SHELL = "/";

export function serveShellOffline(scope: ServiceWorkerGlobalScope): void {
  scope.addEventListener("install", (event) => {
    event.waitUntil(fetch(SHELL).then(keepShell));
    void scope.skipWaiting();
  });
  scope.addEventListener("activate", (event) => event.waitUntil(scope.clients.claim()));
  scope.addEventListener("fetch", (event) => {
    const { origin, pathname } = new URL(event.request.url);
    if (origin !== scope.location.origin || event.request.method !== "GET") return;
    if (pathname.startsWith("/assets/")) event.respondWith(asset(event));
    else if (event.request.mode === "navigate" && /^\/(w\/|$)/.test(pathname)) event.respondWith(page(event));
  });
}

const isPage = (response: Response) => response.headers.get("Content-Type")?.startsWith("text/html") === true;

/** The network wins, so a new release shows on the next load. */
async function page(event: FetchEvent): Promise<Response> {
  try {
    const response = await fetch(event.request);
    event.waitUntil(keepShell(response.clone()));
    return response;
  } catch {
    return (await caches.match(SHELL)) ?? Response.error();
  }
}

/** Asset names hold a hash of their content, so a kept copy is always right. */
async function asset(event: FetchEvent): Promise<Response> {
  const kept = await caches.match(event.request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(event.request);
  // An asset of an older release is answered with the page, which must not be kept in its place.
  if (response.ok && !isPage(response)) {
    const copy = response.clone();
    event.waitUntil(caches.open(CACHE).then((cache) => cache.put(event.request, copy)));
  }
  return response;
}

async function keepShell(response: Response): Promise<void> {
  if (!response.ok || !isPage(response)) return;
  const html = await response.clone().text();
  if (html === (await (await caches.match(SHELL))?.text())) return;
  await caches.delete(CACHE);
  const cache = await caches.open(CACHE);
  await cache.addAll([...new Set(html.match(/\/assets\/[\w.-]+/g))]);
  await cache.put(SHELL, response);
}
