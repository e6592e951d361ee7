import { Check } from "lucide-preact";
import { useMemo } from "preact/hooks";
import type { AskOf } from "../api/types.ts";
import { Composer, Frame, useComposer, type ViewProps } from "../ask/frame.tsx";
import { Thread } from "../ask/thread.tsx";
import { Blocks } from "../content/blocks.tsx";
import { Markdown } from "../content/markdown.tsx";
import { lazyComponent } from "../lib/hooks.ts";
import { MOD, useKeys } from "../lib/keys.ts";
import { count } from "../lib/text.ts";
import { sendReply } from "../state/actions.ts";
import { hasWriting, writtenComments } from "../state/draft-model.ts";
import { draftOf } from "../state/drafts.ts";
import { narrow } from "../state/prefs.ts";
import { standingReplies } from "../state/thread.ts";
import { Action } from "../ui/controls.tsx";
import { Boundary, Notice } from "../ui/notice.tsx";
import { Commenting, CommentingContext } from "./comments.tsx";
import { SelectionButton } from "./selection.tsx";

const SinceLastRound = lazyComponent(async () => (await import("../diff/last-round.tsx")).SinceLastRound);

/** Scrolls to the next or previous of some elements, counting from the top of the view. */
function jump(selector: string, step: 1 | -1): HTMLElement | undefined {
  const top = document.querySelector(".ask-scroll")?.getBoundingClientRect().top ?? 0;
  const offset = (element: Element) => element.getBoundingClientRect().top - top;
  const all = [...document.querySelectorAll<HTMLElement>(selector)];
  const target = step > 0 ? all.find((each) => offset(each) > 16) : all.findLast((each) => offset(each) < -1);
  target?.scrollIntoView();
  return target;
}

function Verdicts({ ask }: { ask: AskOf<"review"> }) {
  const composer = useComposer(ask);
  const draft = draftOf(ask.id);
  const written = writtenComments(draft).map(({ id: _id, ...comment }) => comment);
  const comments = written.length ? written : undefined;
  const { words, images } = composer;

  const approve = () =>
    sendReply(ask, { outcome: "approved", note: words, comments, images }, "Approved", { oneTap: !hasWriting(draft) });
  const requestChanges = () =>
    hasWriting(draft)
      ? sendReply(ask, { outcome: "changes_requested", feedback: words, comments, images }, "Requested changes")
      : composer.need("Say what should change, here or in a comment.");
  const askBack = () => composer.askBack({ comments });
  useKeys({ a: approve, d: requestChanges, "mod+enter": requestChanges, "mod+shift+enter": askBack });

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
      <Action onClick={approve} tone="approve" shortcut="A">
        <Check /> Approve
      </Action>
    </Composer>
  );
}

export function Review({ ask, answerable }: ViewProps<"review">) {
  // A fresh copy of the same turn must not close an open editor.
  const commenting = useMemo(
    () => new Commenting(ask, answerable),
    [ask.thread.length, standingReplies(ask.thread).length, answerable],
  );
  const { title, summary, content } = ask.prompt;
  useKeys({ n: () => jump(".file", 1), p: () => jump(".file", -1) });
  return (
    <Frame ask={ask} wide composer={answerable && <Verdicts ask={ask} />}>
      <h2 class="ask-title">{title}</h2>
      {summary && <Markdown text={summary} class="lead" />}
      {ask.revises && (
        <Boundary fallback={<Notice>The round before cannot be compared with this one.</Notice>}>
          <SinceLastRound ask={ask} earlierId={ask.revises} answerable={answerable} />
        </Boundary>
      )}
      <CommentingContext value={commenting}>
        <Blocks blocks={content} commentable />
      </CommentingContext>
      {answerable && <SelectionButton blocks={content} commenting={commenting} />}
      <Thread ask={ask} />
    </Frame>
  );
}
