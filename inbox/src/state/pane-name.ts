// What the server knows this tab as.
import { randomId } from "../lib/text.ts";
import { narrow } from "./prefs.ts";

const NAME_KEY = "loopback:pane";

/** The name lasts through a reload, so an agent can keep using it. */
export const paneName = (): string => sessionStorage.getItem(NAME_KEY) ?? renamePane();

export function renamePane(): string {
  const name = `${narrow.peek() ? "phone" : "desk"}-${randomId().slice(0, 6)}`;
  sessionStorage.setItem(NAME_KEY, name);
  return name;
}
