import { useEffect, useMemo } from "preact/hooks";
import type { AskOf } from "../api/types.ts";
import { EntryView } from "../ask/thread.tsx";
import { count, isBlank } from "../lib/text.ts";
import { Notes } from "../review/comments.tsx";
import { detailOf, lastReply, loadAsk } from "../state/asks.ts";
import { mergeDrafts } from "../state/draft-merge.ts";
import { commentsOf, hasWriting, writtenComments } from "../state/draft-model.ts";
import { discardDraft, draftOf, dropSentPartsOfDraft, editDraft, syncDraft } from "../state/drafts.ts";
import { serverContactCount } from "../state/live.ts";
import { linkTo } from "../state/route.ts";
import { canEdit } from "../state/session.ts";
import { standingReplies } from "../state/thread.ts";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { Files } from "./blocks.tsx";
import { carryOver, compareRounds } from "./rounds.ts";

type Review = AskOf<"review">;

/** What the person wrote on the round before and never sent, because this one replaced it. */
function Unsent({ ask, earlier }: { ask: Review; earlier: Review }) {
  const draft = draftOf(earlier.id);
  if (!hasWriting(draft) || earlier.status !== "closed") return null;
  const comments = writtenComments(draft);
  function bringOver() {
    const moved = { ...draft, comments: carryOver(comments, earlier.prompt.content, ask.prompt.content) };
    editDraft(ask, (ours) => mergeDrafts(ours, moved));
    discardDraft(earlier.id);
  }
  return (
    <section class="kept" data-draft="">
      <header>
        <h3>You wrote this on the last round, and it was not sent</h3>
        <SmallButton onClick={bringOver}>Use in this round</SmallButton>
      </header>
      {!isBlank(draft.text) && <p class="words">{draft.text}</p>}
      <Notes notes={comments} />
    </section>
  );
}

function Comparison({ ask, earlier }: { ask: Review; earlier: Review }) {
  const replies = standingReplies(earlier.thread);
  // A prompt never changes, and a reply can only be added or taken back.
  const { files, unchanged, unplaced } = useMemo(() => {
    const comments = replies.flatMap(({ reply }) => commentsOf(reply));
    return compareRounds(earlier.prompt.content, ask.prompt.content, comments);
  }, [earlier.thread.length, replies.length]);
  const shown = useMemo(() => files.map(({ file }) => file), [files]);
  const labelled = (comments: typeof unplaced) => comments.map((comment) => ({ ...comment, label: "Last round" }));
  const verdict = lastReply(earlier);
  const changed = shown.filter(({ additions, deletions }) => additions + deletions > 0).length;
  return (
    <details class="last-round" open>
      <summary>
        <h3>Since the last round</h3>
        <span>
          {changed ? `${count(changed, "part")} changed` : "Nothing changed"}
          {changed > 0 && unchanged > 0 && `, ${unchanged} the same`}
        </span>
      </summary>
      {verdict && <EntryView entry={verdict} withComments={false} />}
      <Notes notes={labelled(unplaced)} />
      {shown.length > 0 && (
        <Files files={shown} notesOn={(file) => labelled(files[shown.indexOf(file)]?.comments ?? [])} />
      )}
      <a {...linkTo({ askId: earlier.id })}>Open the last round</a>
    </details>
  );
}

export function SinceLastRound({
  ask,
  earlierId,
  answerable,
}: {
  ask: Review;
  earlierId: string;
  answerable: boolean;
}) {
  const { ask: earlier, missing, problem } = detailOf(earlierId).value;
  // A failed load is tried again at each contact.
  useEffect(() => {
    void Promise.all([loadAsk(earlierId), canEdit.peek() && syncDraft(earlierId)]).then(() => {
      const loaded = detailOf(earlierId).peek().ask;
      if (loaded) dropSentPartsOfDraft(loaded);
    });
  }, [earlierId, serverContactCount.value]);

  if (missing) return <Notice>This is a revision, but the round before has been deleted.</Notice>;
  if (earlier?.kind !== "review")
    return problem ? <Notice>The round before did not load. {problem}</Notice> : <Spinner />;
  return (
    <>
      {answerable && <Unsent ask={ask} earlier={earlier} />}
      <Comparison ask={ask} earlier={earlier} />
      <h3 class="rule">This round in full</h3>
    </>
  );
}
