import { Bot, PencilLine } from "lucide-preact";
import type { Summary } from "../api/types.ts";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes } from "../lib/text.ts";
import { agentOf } from "../state/agents.ts";
import { titleOf } from "../state/asks.ts";
import { drafted } from "../state/drafts.ts";
import { needsPerson, ticked, tickRows, toggleTick } from "../state/list.ts";
import { outgoing } from "../state/outbox.ts";
import { linkTo } from "../state/route.ts";
import { canEdit } from "../state/session.ts";
import { agentNameOf, Branch, KindIcon, OUTCOMES, StatusBadge } from "../ui/ask-status.tsx";
import { Age, Expiry } from "../ui/time.tsx";

export const AskRow = memoizedComponent(({ ask, selected }: { ask: Summary; selected: boolean }) => {
  const title = titleOf(ask);
  const [name, agent] = [agentNameOf(ask), agentOf(ask)];
  const isNamedAfterProject = agent?.name.startsWith(ask.project ?? "");
  const open = ask.status !== "closed" && !outgoing.value.has(ask.id);
  const isTicked = open && ticked.value.has(ask.id);
  return (
    <div
      class={classes("row", selected && "selected", isTicked && "ticked", !needsPerson(ask) && "settled")}
      data-ask={ask.id}
    >
      <KindIcon kind={ask.kind} />
      {open && canEdit.value && (
        <label class="tick">
          <input
            type="checkbox"
            aria-label={`Tick: ${title}`}
            tabIndex={selected ? 0 : -1}
            checked={isTicked}
            onClick={(event) => (event.shiftKey && !isTicked ? tickRows(ask.id) : toggleTick(ask.id))}
          />
        </label>
      )}
      <a {...linkTo({ askId: ask.id })} aria-current={selected || undefined} draggable={false}>
        <span class="row-line">
          <span class="row-source">
            <strong>{isNamedAfterProject ? name : ask.project}</strong>
            {name && !isNamedAfterProject && <span>{name}</span>}
            {ask.branch && <Branch name={ask.branch} />}
          </span>
          <Age at={ask.closedAt ?? ask.createdAt} short />
        </span>
        <span class="row-title" dir="auto">
          {title}
        </span>
        <span class="row-line">
          <StatusBadge ask={ask} />
          {ask.outcome && ask.status !== "awaiting_human" && !ask.closedReason && <span>{OUTCOMES[ask.outcome]}</span>}
          {drafted.value.has(ask.id) && !outgoing.value.has(ask.id) && (
            <span class="has-draft">
              <PencilLine /> Draft
            </span>
          )}
          {ask.expiresAt && open && <Expiry at={ask.expiresAt} />}
        </span>
      </a>
      {agent && (
        <a
          {...linkTo({ page: "agents", agentId: agent.id })}
          class="icon-button to-agent"
          title={`Agent ${agent.name}`}
          tabIndex={selected ? 0 : -1}
        >
          <Bot />
        </a>
      )}
    </div>
  );
});
