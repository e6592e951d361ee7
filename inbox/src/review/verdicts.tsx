import { Check } from "lucide-preact";
import type { AskOf } from "../api/types.ts";
import { Composer, useComposer } from "../ask/frame.tsx";
import { MOD, useKeys } from "../lib/keys.ts";
import { count } from "../lib/text.ts";
import { decisionOn, sendReply } from "../state/actions.ts";
import { commentsToSend, hasWriting } from "../state/draft-model.ts";
import { draftOf } from "../state/drafts.ts";
import { narrow } from "../state/prefs.ts";
import { Action } from "../ui/controls.tsx";
import { jump } from "./jump.ts";

export function Verdicts({ ask }: { ask: AskOf<"review"> }) {
  const composer = useComposer(ask);
  const draft = draftOf(ask.id);
  const written = commentsToSend(draft);
  const comments = written.length ? written : undefined;
  const { words, images } = composer;

  const approve = () => sendReply(ask, { outcome: "approved", note: words, comments, images }, "Approved");
  const requestChanges = () =>
    hasWriting(draft)
      ? sendReply(ask, { outcome: "changes_requested", feedback: words, comments, images }, "Requested changes")
      : composer.need("Say what should change, here or in a comment.");
  const askBack = () => composer.askBack({ comments });
  useKeys({
    a: () => decisionOn([ask], "Approve", approve),
    d: () => decisionOn([ask], "Request changes", requestChanges),
    "mod+enter": requestChanges,
    "mod+shift+enter": askBack,
  });

  const showComments = () =>
    jump(".note[data-draft]", 1) ?? document.querySelector(".note[data-draft]")?.scrollIntoView();
  const status = comments ? (
    <button type="button" class="link" onClick={showComments}>
      {count(comments.length, "comment")} to send
    </button>
  ) : narrow.value ? (
    "Tap a line number or select text to comment"
  ) : (
    "Click a line number or select text to comment"
  );
  return (
    <Composer state={composer} label="Note to the agent" placeholder="Add a note, or a question back" status={status}>
      <Action onClick={askBack}>Ask back</Action>
      <Action onClick={requestChanges} shortcut={`${MOD} ↵`}>
        Request changes
      </Action>
      <Action onClick={approve} tone="approve" shortcut="A ↵">
        <Check /> Approve
      </Action>
    </Composer>
  );
}
