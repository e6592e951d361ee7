// Making an answer stand, seeing that it does, and revoking it.
import { Repeat } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { AskOf, StandingAnswer } from "../api/types.ts";
import { useKeys } from "../lib/keys.ts";
import { count } from "../lib/text.ts";
import { lastReply, summarize, titleOf } from "../state/asks.ts";
import { showAnsweredBy } from "../state/list-filters.ts";
import { outgoing } from "../state/outbox.ts";
import { AFTER_ADVANCE_MS, lockReplies, takeTap } from "../state/reply-lock.ts";
import { serverContactCount } from "../state/server-contact.ts";
import {
  dropWish,
  loadStandingAnswers,
  revokeStandingAnswer,
  standingAnswers,
  TERMS,
  type Term,
  wishes,
  wishToStand,
} from "../state/standing-answers.ts";
import { answerInWords, type Candidate, canStand, endStandingOffer, isOwn } from "../state/standing-offer.ts";
import { Action, Dialog } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";
import { NumberedChoices } from "../ui/numbered-choices.tsx";
import { Moment, now } from "../ui/time.tsx";
import { decisionToStand } from "./standing-offer.tsx";
import "../styles/decisions.css";

function scopeOf({ isPermission, project }: Candidate): string {
  const what = isPermission ? "to use this tool with exactly this input" : "exactly this";
  return `Whenever your agents in ${project ?? "this project"} ask ${what}, they get this answer at once, and you are not asked.`;
}

const once = (run: () => unknown) => () => takeTap() && run();

function stand(candidate: Candidate, term: Term): void {
  wishToStand(candidate, term);
  endStandingOffer();
}

export function StandingDialog({ candidate, onClose }: { candidate: Candidate; onClose(): void }) {
  const choose = (term: Term) => () => {
    lockReplies(AFTER_ADVANCE_MS);
    stand(candidate, term);
    onClose();
  };
  return (
    <Dialog title="Repeat this answer" onClose={onClose}>
      <div class="dialog-form">
        <div class="standing-subject">
          <p dir="auto">{candidate.title}</p>
          <p class="words">
            <strong>{answerInWords(candidate.reply)}</strong>
          </p>
        </div>
        <p class="muted">{scopeOf(candidate)} That goes for any that are open now, too.</p>
        <NumberedChoices choices={TERMS.map((term) => ({ name: term.name, choose: choose(term) }))} />
      </div>
    </Dialog>
  );
}

function Panel({ heading, actions, children }: Record<"heading" | "actions" | "children", ComponentChildren>) {
  return (
    <section class="standing-panel" aria-label="Standing answer">
      <h2>
        <Repeat /> <span>{heading}</span>
      </h2>
      <p class="muted">{children}</p>
      <div class="presets">{actions}</div>
    </section>
  );
}

function InForce({ standing: { id, expiresAt, uses, reply } }: { standing: StandingAnswer }) {
  const actions = (
    <>
      <Action onClick={once(() => revokeStandingAnswer(id))}>Revoke</Action>
      {uses > 0 && <SmallButton onClick={() => showAnsweredBy(id)}>Show what it answered</SmallButton>}
    </>
  );
  return (
    <Panel heading={<>In force until {expiresAt ? <Moment at={expiresAt} /> : "revoked"}</>} actions={actions}>
      This question is answered “{canStand(reply) && answerInWords(reply)}” for you. So far: {count(uses, "time")}.
    </Panel>
  );
}

function candidateOf(ask: AskOf<"question">): Candidate | undefined {
  const move = outgoing.value.get(ask.id);
  const reply = move ? move.reply : lastReply(ask)?.reply;
  if (!canStand(reply) || !isOwn(ask)) return undefined;
  const [title, isPermission] = [titleOf(summarize(ask)), ask.prompt.permission !== undefined];
  return { askId: ask.id, title, project: ask.project, isPermission, reply, batch: move?.batch };
}

export function StandingPanel({ ask }: { ask: AskOf<"question"> }) {
  const candidate = candidateOf(ask);
  const [isWanted, contacts] = [candidate !== undefined, serverContactCount.value];
  useEffect(() => {
    if (isWanted) loadStandingAnswers().catch(() => undefined);
  }, [isWanted, contacts, ask]);

  const wish = wishes.value.get(ask.id);
  const givenBy = lastReply(ask)?.standing?.id;
  const inForce = standingAnswers.value?.find(
    ({ id, askId, expiresAt }) => (askId === ask.id || id === givenBy) && (!expiresAt || Date.parse(expiresAt) > now()),
  );
  useKeys({ t: candidate && (() => decisionToStand(candidate)) });
  if (wish) {
    return (
      <Panel heading={wish.term.name} actions={<Action onClick={once(() => dropWish(wish))}>Cancel</Action>}>
        It starts once the server has your answer.
      </Panel>
    );
  }
  if (!candidate || !standingAnswers.value) return null;
  // A change on its way ends the one in force.
  if (inForce && !candidate.batch) return <InForce standing={inForce} />;
  const actions = TERMS.map((term) => (
    <Action key={term.name} onClick={once(() => stand(candidate, term))}>
      {term.name}
    </Action>
  ));
  return (
    <Panel heading="Repeat this answer" actions={actions}>
      {scopeOf(candidate)}
    </Panel>
  );
}
