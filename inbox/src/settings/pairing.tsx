import { useEffect, useState } from "preact/hooks";
import { json, messageOf } from "../api/client.ts";
import type { SignIn } from "../api/types.ts";
import { canEdit } from "../state/session.ts";
import { warn } from "../state/toast.ts";
import { CopyButton } from "../ui/controls.tsx";
import { Notice, SmallButton } from "../ui/notice.tsx";
import { QrCode } from "./qr-code.tsx";
import { Section, SettingsRow } from "./section.tsx";
import { tokensChanged } from "./tokens.tsx";

const LINK_LIFE_SECONDS = 60;
const LOOK_EVERY_SECONDS = 3;
const ONLY_THIS_COMPUTER = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

export function ReachWarning({ url, other }: { url: string; other: string }) {
  if (!ONLY_THIS_COMPUTER.test(new URL(url).hostname)) return null;
  return (
    <Notice>
      This address works on this computer only. For one that {other} can reach, run <code>loopback share</code> or set{" "}
      <code>LOOPBACK_PUBLIC_URL</code>.
    </Notice>
  );
}

export function Pairing() {
  // The time left is counted here, since this device's clock may not agree with the server's.
  const [offer, setOffer] = useState<{ url: string; endsAt: number }>();
  const [secondsLeft, setSecondsLeft] = useState(0);
  useEffect(() => {
    if (!offer) return;
    const timer = setInterval(() => {
      const left = Math.round((offer.endsAt - Date.now()) / 1000);
      setSecondsLeft(left);
      if (left <= 0) setOffer(undefined);
      if (left % LOOK_EVERY_SECONDS === 0) tokensChanged();
    }, 1000);
    return () => clearInterval(timer);
  }, [offer]);

  async function pair() {
    try {
      const { url } = await json<SignIn>("POST", "/sign-ins", { body: {} });
      setOffer({ url, endsAt: Date.now() + LINK_LIFE_SECONDS * 1000 });
      setSecondsLeft(LINK_LIFE_SECONDS);
    } catch (error) {
      warn(messageOf(error));
    }
  }

  if (!canEdit.value) return null;
  return (
    <Section title="Another device">
      <SettingsRow name="Phone or tablet" detail="Scan a code to sign it in. It can answer asks, but not manage tokens">
        <SmallButton onClick={pair}>{offer ? "New code" : "Pair a phone"}</SmallButton>
      </SettingsRow>
      {offer && (
        <div class="pairing">
          <QrCode text={offer.url} of="the sign-in link" />
          <div>
            <p>
              Point the phone's camera at this code. It works once, for <strong>{secondsLeft} s</strong> more.
            </p>
            <div class="secret">
              <code>{offer.url}</code>
              <CopyButton text={offer.url} label="Copy the link" />
            </div>
            <ReachWarning url={offer.url} other="a phone" />
          </div>
        </div>
      )}
    </Section>
  );
}
