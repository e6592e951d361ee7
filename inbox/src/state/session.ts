import { computed, signal } from "@preact/signals";
import { ApiError, bearer, hasStatus, json, messageOf, request } from "../api/client.ts";
import type { Actor, NewToken, Whoami } from "../api/types.ts";
import { load, store } from "../lib/storage.ts";
import { go, route } from "./route.ts";

export interface Session {
  space: string;
  actor: Actor;
  levels: string[];
  token?: string;
}

export type SignInState =
  | { state: "checking" }
  | { state: "signed_out"; reason?: string }
  | { state: "unavailable"; reason: string }
  | { state: "signed_in"; session: Session };

export const signInState = signal<SignInState>({ state: "checking" });
export const session = computed(() =>
  signInState.value.state === "signed_in" ? signInState.value.session : undefined,
);
export const isAdmin = computed(() => session.value?.levels.includes("admin") === true);
export const canEdit = computed(() => isAdmin.value || session.value?.levels.includes("edit") === true);

const LAST_SPACE = "loopback:space";
const sessionKey = (space: string | undefined) => `loopback:session:${space}`;
const SPENT_LINK = "That sign-in link has been used or has expired. A link works once, for a minute.";

/** Where this person's drafts and unsent replies are kept in this browser. */
export function storagePrefix(kind: string): string {
  const { space, actor } = session.peek() ?? {};
  return `loopback:${kind}:${JSON.stringify([space, actor?.id])}:`;
}

/** Signs in with the link's code, the kept token or nothing at all, whichever the server accepts first. */
export async function signInAutomatically(): Promise<void> {
  const code = codeIn(location.hash);
  const kept = load<Session>(sessionKey(route.peek().space)) ?? load<Session>(sessionKey(load(LAST_SPACE)));
  try {
    const token = code && (await redeem(code));
    // The code stays in the address until the server has seen it, so that trying again can work.
    if (code) history.replaceState(null, "", location.pathname);
    const found =
      (token && (await identify(token))) || (kept?.token && (await identify(kept.token))) || (await identify());
    if (found) return begin(found);
    const reason = code ? SPENT_LINK : kept && "Your sign-in has ended. Sign in again to carry on.";
    signInState.value = { state: "signed_out", reason };
  } catch (error) {
    if (kept && !code && hasStatus(error, 0)) begin(kept);
    else signInState.value = { state: hasStatus(error, 403) ? "signed_out" : "unavailable", reason: messageOf(error) };
  }
}

/** Signs in with what was pasted: a token, a whole header, a sign-in link or its code. */
export async function signIn(pasted: string): Promise<void> {
  const secret = codeIn(pasted) ?? tokenIn(pasted);
  if (!/^[\x20-\x7e]+$/.test(secret)) throw new Error("That is not a token or a sign-in link. Copy it again.");
  let found = await identify(secret);
  if (!found && secret.startsWith("lb_")) {
    const token = await redeem(secret);
    found = token ? await identify(token) : undefined;
  }
  if (!found) throw new Error(codeIn(pasted) ? SPENT_LINK : "The server does not accept that token.");
  begin(found);
}

export async function signOut(): Promise<void> {
  const { space, token } = session.peek() ?? {};
  // Only a stored token can be revoked. Any other is just forgotten.
  if (token?.startsWith("lb_")) await request("DELETE", "/session", { token }).catch(() => undefined);
  store(sessionKey(space), undefined);
  location.assign("/");
}

export function codeIn(text: string): string | undefined {
  return new URLSearchParams(text.trim().split("#")[1]).get("code") ?? undefined;
}

function tokenIn(text: string): string {
  const unquote = (value: string) => value.trim().replace(/^["'`“”‘’]|["'`“”‘’]$/g, "");
  return unquote(unquote(text).replace(/^(authorization:\s*)?bearer\s+|^LOOPBACK_TOKEN\s*=/i, ""));
}

function begin(started: Session): void {
  const kept = store(sessionKey(started.space), started) && store(LAST_SPACE, started.space);
  // Signing in again may be as someone else, so nothing in memory is carried over.
  if (session.peek()) {
    location.assign(kept ? location.pathname : "/");
    return;
  }
  bearer.value = started.token;
  go({ ...route.peek(), space: started.space }, true);
  signInState.value = { state: "signed_in", session: started };
}

async function identify(token?: string): Promise<Session | undefined> {
  const response = await request("GET", "/whoami", { token: token ?? null }).catch(unlessUnauthorized);
  if (!response) return undefined;
  const { space, actor }: Whoami = await response.json();
  const levels = (response.headers.get("Loopback-Level") ?? "").split(",").map((level) => level.trim());
  if (levels.every((level) => level === "agent")) {
    throw new ApiError(403, "auth.forbidden", "That is an agent's token, which cannot answer. Use a sign-in link.");
  }
  return { space, actor, levels, token };
}

async function redeem(code: string): Promise<string | undefined> {
  const options = { body: { code, name: deviceName() }, token: null };
  return (await json<NewToken>("POST", "/sign-ins/redeem", options).catch(unlessUnauthorized))?.token;
}

function unlessUnauthorized(error: unknown): undefined {
  if (!hasStatus(error, 401)) throw error;
}

/** A name by which the person will know this device in Settings. */
export function deviceName(): string {
  const first = (...names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first("Firefox", "Edg", "Chrome", "Safari")?.replace("Edg", "Edge") ?? "Browser";
  const system = first("iPhone", "iPad", "Android", "Windows", "Mac", "CrOS", "Linux")?.replace("CrOS", "ChromeOS");
  return system ? `${browser} on ${system}` : browser;
}
