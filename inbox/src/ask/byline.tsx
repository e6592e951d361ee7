import type { Ask } from "../api/types.ts";
import { narrow } from "../state/prefs.ts";
import { session } from "../state/session.ts";
import { agentOf, KINDS, KindIcon } from "../ui/standing.tsx";
import { Age, Expiry } from "../ui/time.tsx";

export function Byline({ ask }: { ask: Ask }) {
  const agent = agentOf(ask);
  const owner = ask.raisedBy?.id === session.value?.actor.id ? undefined : ask.raisedBy;
  return (
    <p class="byline">
      <KindIcon kind={ask.kind} />
      <span aria-hidden="true">{ask.revises ? "Revision" : KINDS[ask.kind]?.name}</span>
      {ask.project && <strong>{ask.project}</strong>}
      {agent && <span title={ask.client}>{agent}</span>}
      {owner && <span>for {owner.name ?? owner.id}</span>}
      <Age at={ask.createdAt} />
      {ask.expiresAt && ask.status !== "closed" && narrow.value && <Expiry at={ask.expiresAt} />}
    </p>
  );
}
