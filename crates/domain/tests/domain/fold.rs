//! The fold over random conversations: against a plain model, and with each reply reordered.

use fastrand::Rng;
use loopback_domain::briefing::PointState;
use loopback_protocol::{Entry, PointReply, Reply, Status};

use super::{
    briefings::{Talk, answer},
    support::*,
};

/// The rules as they are stated: a tree whose points keep every turn.
struct Node {
    id: String,
    resolved: bool,
    turns: Vec<Turn>,
    children: Vec<Node>,
}

enum Turn {
    Agent,
    Person { settled: bool, has_words: bool },
}

impl Node {
    fn new(id: String) -> Self {
        Self { id, resolved: false, turns: vec![], children: vec![] }
    }

    /// True if words here or below reopen the points above.
    fn respond(&mut self, items: &[PointReply], settled_above: bool) -> bool {
        let item = items.iter().find(|item| item.point == self.id);
        let settled = settled_above || item.is_some_and(|item| item.resolved == Some(true));
        let mut reopens = false;
        if let Some(item) = item {
            let has_words = item.text.as_ref().is_some_and(|text| !text.trim().is_empty());
            self.turns.push(Turn::Person { settled, has_words });
            reopens = has_words && !settled;
        }
        for child in &mut self.children {
            reopens |= child.respond(items, settled);
        }
        self.resolved = settled || self.resolved && !reopens;
        reopens
    }

    fn answer(&mut self, id: &str, sub_points: usize) {
        self.children.iter_mut().for_each(|child| child.answer(id, sub_points));
        if self.id == id {
            self.turns.push(Turn::Agent);
            for _ in 0..sub_points {
                self.children.push(Self::new(format!("{id}.{}", self.children.len() + 1)));
            }
        }
    }

    fn states(&self) -> Vec<(String, PointState)> {
        let state = match self.turns.last() {
            _ if self.resolved => PointState::Resolved,
            None | Some(Turn::Agent) => PointState::NeedsYou,
            Some(Turn::Person { settled: false, has_words: true }) => PointState::WithAgent,
            Some(_) => PointState::Open,
        };
        [(self.id.clone(), state)].into_iter().chain(states(&self.children)).collect()
    }
}

fn states(model: &[Node]) -> Vec<(String, PointState)> {
    model.iter().flat_map(Node::states).collect()
}

fn folded(talk: &Talk) -> Vec<(String, PointState)> {
    talk.folded().points().map(|point| (point.id.into(), point.state())).collect()
}

fn random_items(rng: &mut Rng, model: &[Node]) -> Vec<Value> {
    let mut points = states(model);
    rng.shuffle(&mut points);
    points.truncate(rng.usize(1..=6));
    let item = |(point, _)| match rng.u8(..5) {
        0 => json!({ "point": point, "resolved": true, "text": " " }),
        1 => json!({ "point": point, "resolved": true, "text": "Fine." }),
        2 => json!({ "point": point, "resolved": false, "text": "Why?" }),
        _ => json!({ "point": point, "text": "Why?" }),
    };
    points.into_iter().map(item).collect()
}

/// Up to eight rounds, checked against the model after every move.
fn conversation(rng: &mut Rng) -> Talk {
    let points = rng.usize(1..=12);
    let mut talk = Talk::new(&[points]);
    let mut model: Vec<_> = (1..=points).map(|number| Node::new(number.to_string())).collect();
    for _ in 0..8 {
        let items = random_items(rng, &model);
        let replies: Vec<PointReply> = typed(json!(items));
        for node in &mut model {
            node.respond(&replies, false);
        }
        let expected = states(&model);
        let status = if expected.iter().all(|(_, state)| *state == PointState::Resolved) {
            Some(Status::Closed)
        } else {
            expected
                .iter()
                .any(|(_, s)| *s == PointState::WithAgent)
                .then_some(Status::AwaitingAgent)
        };
        assert_eq!(talk.respond(items).ok(), status);
        if status.is_some() {
            assert_eq!(folded(&talk), expected);
        }
        if status != Some(Status::AwaitingAgent) {
            break;
        }

        let mut answers = Vec::new();
        for (id, state) in expected {
            if state == PointState::WithAgent || state != PointState::Resolved && rng.u8(..8) == 0 {
                let sub_points = if id.split('.').count() < 3 { rng.usize(..4) } else { 0 };
                model.iter_mut().for_each(|node| node.answer(&id, sub_points));
                answers.push(answer(&id, sub_points));
            }
        }
        rng.shuffle(&mut answers);
        talk.answer(answers).unwrap();
        assert_eq!(folded(&talk), states(&model));
    }
    talk
}

#[test]
fn the_fold_agrees_with_a_plain_model() {
    let ends: Vec<_> =
        (0..300).flat_map(|seed| folded(&conversation(&mut Rng::with_seed(seed)))).collect();
    assert!(ends.iter().any(|(id, _)| id.split('.').count() == 3), "no conversation went deep");
    assert!(ends.iter().any(|(_, state)| *state == PointState::Open), "none reopened a parent");
}

#[test]
fn the_fold_ignores_the_order_of_a_replys_items() {
    for seed in 300..600 {
        let mut rng = Rng::with_seed(seed);
        let mut talk = conversation(&mut rng);
        while !talk.thread.is_empty() {
            let before = folded(&talk);
            for record in &mut talk.thread {
                if let Entry::Human(human) = &mut record.entry
                    && let Reply::Responded { points, .. } = &mut human.reply
                {
                    rng.shuffle(points);
                }
            }
            assert_eq!(folded(&talk), before, "seed {seed}");
            talk.thread.pop();
        }
    }
}
