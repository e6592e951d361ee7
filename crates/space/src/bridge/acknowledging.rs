//! The only way in which anything reaches a bridged agent for good.

use loopback_domain::{AgentRecord, AskResult, CallPosition};
use loopback_protocol::{AcknowledgedResult, Acknowledgements};

use crate::{
    Result,
    agent::delivery,
    asks,
    roster::{messages, reports},
    transaction::Transaction,
};

/// What is another agent's, or is no longer there, is passed over.
pub fn take(
    tx: &mut Transaction,
    record: &mut AgentRecord,
    run: &str,
    written: &Acknowledgements,
) -> Result<()> {
    for AcknowledgedResult { result: id, calls_begun } in &written.results {
        let agent = &record.agent;
        let found = tx.db.asks().by_id(&id.ask_id)?;
        let Some(mut ask) = found.filter(|ask| {
            ask.raiser_id() == Some(&agent.person.id) && ask.is_owned_by(Some(&agent.id))
        }) else {
            continue;
        };
        let result = id.turn.map_or(AskResult::Close, AskResult::Reply);
        let (thread, _) = asks::load_thread(tx, &ask)?;
        if loopback_domain::results(&ask, &thread, 0).any(|(stored, _)| stored == result) {
            ask.collected_by =
                Some(CallPosition { run: reports::label(run), calls_begun: *calls_begun });
            delivery::confirm(tx, &mut ask, result)?;
        }
    }
    written.messages.iter().try_for_each(|id| messages::acknowledge(tx, record, id))
}
