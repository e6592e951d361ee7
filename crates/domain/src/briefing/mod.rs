//! A briefing's points. Their state is never stored: it is folded from the thread.

mod checks;

use std::collections::BTreeMap;

use loopback_protocol::{BriefingPoint, BriefingPrompt, Entry, Point, PointReply, Reply};

use crate::{EntryRecord, words};

/// Numbers points after the `before` that their parent, or the briefing, already has.
pub fn number(parent: Option<&str>, before: usize, points: Vec<BriefingPoint>) -> Vec<Point> {
    let prefix = parent.map(|id| format!("{id}.")).unwrap_or_default();
    let numbered = points.into_iter().zip(before + 1..).map(|(point, place)| Point {
        id: format!("{prefix}{place}"),
        title: point.title,
        detail: point.detail,
        content: point.content,
    });
    numbered.collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointState {
    Resolved,
    /// It is new, or the agent spoke last.
    NeedsYou,
    /// The person wrote on it, and the agent owes an answer.
    WithAgent,
    /// Neither side's move, such as a parent that was reopened from below.
    Open,
}

/// A point's place: `"2.1"` is `[2, 1]`. Places sort depth first, and an ancestor's is a prefix.
type Place = Vec<u32>;

/// Only the one spelling that [`number`] gives names a point.
fn place_of(id: &str) -> Option<Place> {
    let step = |step: &str| step.parse().ok().filter(|_| !step.starts_with(['0', '+']));
    id.split('.').map(step).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoldedPoint<'a> {
    pub id: &'a str,
    pub title: &'a str,
    resolved: bool,
    /// Its state as long as it is not resolved, which its last turn decides.
    unresolved_state: PointState,
}

impl FoldedPoint<'_> {
    pub const fn state(&self) -> PointState {
        if self.resolved { PointState::Resolved } else { self.unresolved_state }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Briefing<'a> {
    points: BTreeMap<Place, FoldedPoint<'a>>,
}

impl<'a> Briefing<'a> {
    /// The points as they stand after `thread`.
    pub fn fold(prompt: &'a BriefingPrompt, thread: &'a [EntryRecord]) -> Self {
        let mut briefing = Self { points: BTreeMap::new() };
        briefing.attach(prompt.points());
        for record in thread {
            match &record.entry {
                Entry::Human(human) if human.taken_back_at.is_some() => {}
                Entry::Human(human) => {
                    if let Reply::Responded { points, .. } = &human.reply {
                        briefing.respond(points);
                    }
                }
                Entry::Agent(agent) => {
                    let place = agent.point.as_deref().and_then(place_of);
                    if let Some(point) = place.and_then(|place| briefing.points.get_mut(&place)) {
                        point.unresolved_state = PointState::NeedsYou;
                        briefing.attach(agent.points.iter().flatten());
                    }
                }
            }
        }
        briefing
    }

    fn attach(&mut self, points: impl Iterator<Item = &'a Point>) {
        self.points.extend(points.filter_map(|point| {
            let (id, title, unresolved_state) = (&point.id, &point.title, PointState::NeedsYou);
            Some((place_of(id)?, FoldedPoint { id, title, resolved: false, unresolved_state }))
        }));
    }

    /// Folds one reply in. Resolutions apply last, so the order of its items does not matter.
    pub fn respond(&mut self, items: &[PointReply]) {
        let known = |item| self.place(item).map(|place| (place, item));
        let items: Vec<(Place, &PointReply)> = items.iter().filter_map(known).collect();
        let mut resolving: Vec<&[u32]> = (items.iter())
            .filter(|(_, item)| item.resolved == Some(true))
            .map(|(place, _)| place.as_slice())
            .collect();
        resolving.sort_unstable();
        let settled = |place: &[u32]| lineage(place).any(|at| resolving.binary_search(&at).is_ok());

        for (place, item) in &items {
            let asks = !settled(place) && words(&item.text).is_some();
            if let Some(point) = self.points.get_mut(place) {
                point.unresolved_state =
                    if asks { PointState::WithAgent } else { PointState::Open };
            }
            for ancestor in lineage(place).filter(|_| asks) {
                if let Some(point) = self.points.get_mut(ancestor) {
                    point.resolved = false;
                }
            }
        }
        for root in resolving {
            let below = self.points.range_mut(root.to_vec()..);
            for (_, point) in below.take_while(|(place, _)| place.starts_with(root)) {
                point.resolved = true;
            }
        }
    }

    fn place(&self, item: &PointReply) -> Option<Place> {
        place_of(&item.point).filter(|place| self.points.contains_key(place))
    }

    pub fn point(&self, id: &str) -> Option<&FoldedPoint<'a>> {
        self.points.get(&place_of(id)?)
    }

    /// Every point, depth first.
    pub fn points(&self) -> impl Iterator<Item = &FoldedPoint<'a>> {
        self.points.values()
    }

    /// The points that the agent must answer, depth first.
    pub fn owed(&self) -> impl Iterator<Item = &FoldedPoint<'a>> {
        self.points().filter(|point| point.state() == PointState::WithAgent)
    }

    pub fn is_resolved(&self) -> bool {
        self.points().all(|point| point.resolved)
    }

    fn children(&self, id: &str) -> usize {
        let Some(parent) = place_of(id) else { return 0 };
        let below = self.points.range(parent.clone()..).map(|(place, _)| place);
        let below = below.take_while(|place| place.starts_with(&parent));
        below.filter(|place| place.len() == parent.len() + 1).count()
    }
}

/// A place and those of its ancestors.
fn lineage(place: &[u32]) -> impl Iterator<Item = &[u32]> {
    (1..=place.len()).filter_map(|depth| place.get(..depth))
}
