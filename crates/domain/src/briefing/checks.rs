//! What each side may say on a briefing.

use std::collections::BTreeSet;

use loopback_protocol::{AgentEntry, PointAnswer, PointReply, Timestamp, limits::POINT_DEPTH_MAX};

use super::{Briefing, FoldedPoint, number};
use crate::{Error, opening::check_titles, words};

impl Briefing<'_> {
    /// A response must end the briefing or give the agent something to answer.
    pub fn check_response(mut self, items: &[PointReply]) -> Result<(), Error> {
        let mut named = BTreeSet::new();
        for (index, item) in items.iter().enumerate() {
            let fault = if self.point(&item.point).is_none() {
                "does not exist"
            } else if !named.insert(&item.point) {
                "is named twice"
            } else if words(&item.text).is_none() && item.resolved != Some(true) {
                "needs `text` or `resolved: true`"
            } else {
                continue;
            };
            let id = &item.point;
            return Err(Error::ReplyInvalid(format!("`points[{index}]`: point {id:.40} {fault}.")));
        }
        self.respond(items);
        if self.is_resolved() || self.owed().next().is_some() {
            return Ok(());
        }
        let open = listed(self.points().filter(|point| !point.resolved));
        Err(Error::ReplyInvalid(format!(
            "`points` leaves the agent nothing to answer. Write on or resolve the open ones: {open}."
        )))
    }

    /// Checks an agent's answers and makes an entry of each, with its sub-points numbered.
    pub fn answer(
        &self,
        answers: Vec<PointAnswer>,
        at: Timestamp,
    ) -> Result<Vec<AgentEntry>, Error> {
        let mut named = BTreeSet::new();
        for (index, answer) in answers.iter().enumerate() {
            let (id, below) = (answer.point.as_str(), answer.points.as_deref().unwrap_or_default());
            check_titles(&format!("answers[{index}]"), below)?;
            let fault = match self.point(id) {
                None => "does not exist; use the ids in the last result",
                Some(_) if !named.insert(id) => "is answered twice; merge the answers",
                Some(point) if point.resolved => "is already resolved; leave it out",
                Some(_) if !below.is_empty() && id.split('.').count() >= POINT_DEPTH_MAX => {
                    "is at the deepest level; answer it without `points`"
                }
                Some(_) => continue,
            };
            return Err(Error::ContentInvalid(format!(
                "`answers[{index}]`: point {id:.40} {fault}."
            )));
        }
        let missing = listed(self.owed().filter(|point| !named.contains(point.id)));
        if !missing.is_empty() {
            let message = format!("`answers` must cover every point that you owe. Add: {missing}.");
            return Err(Error::ContentInvalid(message));
        }
        let entries = answers.into_iter().map(|answer| {
            let below = answer.points.filter(|points| !points.is_empty());
            let before = self.children(&answer.point);
            AgentEntry {
                answer: answer.answer,
                content: answer.content,
                points: below.map(|points| number(Some(&answer.point), before, points)),
                point: Some(answer.point),
                at,
            }
        });
        Ok(entries.collect())
    }
}

/// Up to six ids; of more, the first five and a count.
fn listed<'p>(points: impl Iterator<Item = &'p FoldedPoint<'p>>) -> String {
    let mut ids: Vec<&str> = points.map(|point| point.id).collect();
    if ids.len() <= 6 {
        return ids.join(", ");
    }
    let more = ids.split_off(5).len();
    format!("{} and {more} more", ids.join(", "))
}
