//! An agent's answer to a follow-up, or to briefing points.

use loopback_domain::{
    Answering, AskResult, Delivery, EntryRecord, Error, Verdict, entry_uploads, json_bytes,
    manifests_of, results, thread_full, turns,
};
use loopback_protocol::{Entry, Status};

use super::{
    delivery,
    moves::{AfterMove, Move, load_unless_held},
    own_ask,
};
use crate::{
    Result,
    asks::{LoadedAsk, changes},
    manifests, quotas,
    transaction::Transaction,
    uploads,
    wait::AwaitedAsks,
};

pub fn answer(tx: &mut Transaction, call: &Move, answering: Answering) -> Result<AfterMove> {
    let record = own_ask(tx, call.caller, &answering.ask_id)?;
    let Some(mut ask) = load_unless_held(tx, call, record)? else { return Ok(AfterMove::Busy) };
    let own = turns(&ask.thread).rfind(|(_, record)| record.call_id.as_deref() == Some(call.id));
    let verdict = match own {
        Some((turn, _)) => Verdict::Retry(turn),
        None => answering.judge(&ask.record, &ask.prompt, &ask.thread, tx.now)?,
    };
    let unrecorded = matches!(verdict, Verdict::Unseen(_));
    let turn = match verdict {
        Verdict::Retry(turn) | Verdict::Unseen(turn) => turn,
        Verdict::Append(entries) => {
            record_answer(tx, call, &mut ask, entries.into_iter().map(Entry::Agent).collect())?;
            ask.record.turn
        }
    };
    Ok(AfterMove::awaiting(ask, turn, AwaitedAsks { unrecorded, ..AwaitedAsks::default() }))
}

fn record_answer(
    tx: &mut Transaction,
    call: &Move,
    ask: &mut LoadedAsk,
    entries: Vec<Entry>,
) -> Result<()> {
    let bytes = entries.iter().map(json_bytes).sum();
    if !ask.record.thread_has_room(entries.len(), bytes) {
        let remedy = "This answer does not fit, so call withdraw_ask and answer in a new ask.";
        return Err(Error::ContentInvalid(thread_full(remedy)).into());
    }
    quotas::check_storage(tx, bytes as u64)?;
    let shown = entries.iter().flat_map(entry_uploads);
    uploads::check_readable(tx, call.caller, shown, Error::ContentInvalid)?;
    manifests::check_sent(tx, call.caller, &manifests_of(entries.iter().flat_map(Entry::blocks))?)?;

    // Answering a reply shows that it arrived. Earlier ones were answered in their turn.
    if ask.record.is_owned_by(call.caller.agent_id.as_deref()) {
        let answered = results(&ask.record, &ask.thread, 0).next_back();
        if let Some((result @ AskResult::Reply(turn), _)) = answered
            && delivery::advance(tx, &ask.record, result, Delivery::Delivered)?
            && let Some(EntryRecord { entry: Entry::Human(human), delivery, .. }) =
                ask.thread.get_mut((turn as usize).wrapping_sub(1))
        {
            (human.delivered_at, *delivery) = (Some(tx.now), Delivery::Delivered);
        }
        ask.record.reply_delivered = true;
    }
    ask.record.wait_stamp = tx.now;

    let record =
        |entry| EntryRecord { entry, delivery: Delivery::Delivered, call_id: Some(call.id.into()) };
    changes::append(tx, ask, entries.into_iter().map(record).collect(), Status::AwaitingHuman)
}
