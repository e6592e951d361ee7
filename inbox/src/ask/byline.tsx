import type { Ask } from "../api/types.ts";
import { narrow } from "../state/prefs.ts";
import { session } from "../state/session.ts";
import { agentOf, KINDS, KindIcon } from "../ui/ask-status.tsx";
import { Age, Expiry } from "../ui/time.tsx";

export function Byline({ ask }: { ask: Ask }) {
  const agent = agentOf(ask);
  // A narrow bar has no room for the expiry, and it matters more than the age.
  const expiry = narrow.value && ask.status !== "closed" && ask.expiresAt;
  const owner = ask.raisedBy?.id === session.value?.actor.id ? undefined : ask.raisedBy;
  return (
    <p class="byline">
      <KindIcon kind={ask.kind} />
      {!narrow.value && <span>{ask.revises ? "Revision" : KINDS[ask.kind]?.name}</span>}
      {ask.project && <strong>{ask.project}</strong>}
      {agent && <span title={ask.client}>{agent}</span>}
      {owner && <span>for {owner.name ?? owner.id}</span>}
      {expiry ? <Expiry at={expiry} /> : <Age at={ask.createdAt} />}
    </p>
  );
}
