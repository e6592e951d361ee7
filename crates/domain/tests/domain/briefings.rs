//! A briefing's numbering, what each side may say, and what the agent is told.

use loopback_domain::{
    AskResult, EntryRecord, Error,
    briefing::{Briefing, PointState},
    check_reply, status_after,
    wording::Report,
};
use loopback_protocol::{Code, Entry, Kind, Prompt, Reply, Status};

use super::support::*;

pub struct Talk {
    prompt: Prompt,
    pub thread: Vec<EntryRecord>,
    status: Status,
}

impl Talk {
    pub fn new(sizes: &[usize]) -> Self {
        Self { prompt: prompt_of(briefing(sizes)), thread: vec![], status: Status::AwaitingHuman }
    }

    /// Three points, the first with two sub-points.
    fn branched() -> Self {
        let mut talk = Self::new(&[2, 1]);
        talk.respond([words("1")]).unwrap();
        talk.answer([answer("1", 2)]).unwrap();
        talk
    }

    pub fn folded(&self) -> Briefing<'_> {
        let Prompt::Briefing(prompt) = &self.prompt else { panic!() };
        Briefing::fold(prompt, &self.thread)
    }

    pub fn respond(&mut self, items: impl IntoIterator<Item = Value>) -> Result<Status, Error> {
        let reply: Reply =
            typed(json!({ "outcome": "responded", "points": Vec::from_iter(items) }));
        check_reply(Status::AwaitingHuman, &self.prompt, &self.thread, &reply)?;
        self.status = status_after(&self.prompt, &self.thread, &reply);
        self.thread.push(replied(reply));
        Ok(self.status)
    }

    pub fn answer(&mut self, answers: impl IntoIterator<Item = Value>) -> Result<(), Error> {
        let entries = self.folded().answer(answers.into_iter().map(typed).collect(), NOW)?;
        self.thread.extend(entries.into_iter().map(Entry::Agent).map(fresh));
        Ok(())
    }

    /// The ids of the points in this state.
    fn those(&self, state: PointState) -> Vec<&str> {
        self.folded().points().filter(|p| p.state() == state).map(|point| point.id).collect()
    }

    /// The agent's text for the reply at this turn.
    fn told(&self, turn: u32) -> String {
        let ask = record(Kind::Briefing, json!({ "status": self.status }));
        let report = Report::of(AskResult::Reply(turn), &ask, &self.prompt, &self.thread).unwrap();
        report.render(String::new(), "").1
    }
}

fn words(point: &str) -> Value {
    json!({ "point": point, "text": format!("Why {point}?") })
}

fn resolve(point: &str) -> Value {
    json!({ "point": point, "resolved": true })
}

fn resolve_with_note(point: &str) -> Value {
    with(words(point), resolve(point))
}

pub fn answer(point: &str, sub_points: usize) -> Value {
    json!({ "point": point, "answer": "So.", "points": vec![json!({ "title": "Part" }); sub_points] })
}

#[test]
fn points_are_numbered_across_sections_and_all_need_the_person() {
    let talk = Talk::new(&[2, 1]);
    assert_eq!(json!(talk.prompt)["prompt"]["sections"][1]["points"][0]["id"], "3");
    assert_eq!(talk.those(PointState::NeedsYou), ["1", "2", "3"]);
    assert_eq!(talk.folded().owed().count(), 0);
}

#[test]
fn a_briefing_has_at_most_fifty_points() {
    briefing(&[25, 25]).unwrap();
    refused(briefing(&[25, 26]), Code::ContentInvalid, "51");
}

#[test]
fn only_words_on_a_point_left_open_are_owed() {
    let mut talk = Talk::new(&[2, 1]);
    let status = talk.respond([words("1"), resolve("2"), resolve_with_note("3")]);
    assert_eq!(status, Ok(Status::AwaitingAgent));
    assert_eq!(talk.those(PointState::WithAgent), ["1"]);
    assert!(talk.told(1).contains("closing note: Why 3?"));
}

#[test]
fn a_response_must_end_the_briefing_or_give_the_agent_something_to_answer() {
    refused(Talk::new(&[2, 1]).respond([resolve("2")]), Code::ReplyInvalid, ": 1, 3.");
    refused(Talk::new(&[7]).respond([resolve("2")]), Code::ReplyInvalid, ": 1, 3, 4, 5, 6, 7.");
    refused(Talk::new(&[8]).respond([resolve("2")]), Code::ReplyInvalid, "5, 6 and 2 more");
    let children_only = ["1.1", "1.2", "2", "3"].map(resolve);
    refused(Talk::branched().respond(children_only), Code::ReplyInvalid, ": 1.");
}

#[test]
fn each_item_names_one_real_point_and_says_something() {
    for (items, mention) in [
        (vec![words("9")], "9 does not exist"),
        (vec![words("01")], "does not exist"),
        (vec![words("+1")], "does not exist"),
        (vec![words("1.")], "does not exist"),
        (vec![words("2"), resolve("2")], "`points[1]`: point 2 is named twice"),
        (vec![json!({ "point": "1", "text": "  ", "resolved": false })], "needs `text`"),
    ] {
        refused(Talk::new(&[2, 1]).respond(items), Code::ReplyInvalid, mention);
    }
}

#[test]
fn resolving_every_point_closes_it_and_asks_nothing_more_of_the_agent() {
    let mut talk = Talk::new(&[2, 1]);
    let status = talk.respond([resolve("1"), resolve_with_note("2"), resolve("3")]);
    assert_eq!(status, Ok(Status::Closed));
    let told = talk.told(1);
    assert!(told.contains("briefing is closed") && told.contains("Why 2?"), "{told}");
    assert!(!told.contains("answer_briefing"), "{told}");
}

#[test]
fn owed_points_are_told_in_their_own_order_and_as_they_stood_at_that_reply() {
    let mut talk = Talk::new(&[2, 9]);
    talk.respond(["10", "3", "2"].map(words)).unwrap();
    let told = talk.told(1);
    assert!(told.contains("2 (Topic 2); 3 (Topic 3); 10 (Topic 10)"), "{told}");
    talk.answer(["2", "3", "10"].map(|point| answer(point, 0))).unwrap();
    talk.respond([resolve("2"), words("1")]).unwrap();
    assert_eq!(talk.told(1), told);
}

#[test]
fn sub_points_number_on_from_those_already_there_and_nest_three_deep() {
    let mut talk = Talk::branched();
    talk.respond([words("1"), words("1.1")]).unwrap();
    talk.answer([answer("1.1", 1), answer("1", 1), answer("3", 0)]).unwrap();
    assert_eq!(talk.those(PointState::NeedsYou), ["1", "1.1", "1.1.1", "1.2", "1.3", "2", "3"]);
    assert_eq!(talk.thread.last().unwrap().entry.agent().unwrap().points, None);
    talk.respond([words("1.1.1")]).unwrap();
    refused(talk.answer([answer("1.1.1", 1)]), Code::ContentInvalid, "deepest");
    talk.answer([answer("1.1.1", 0)]).unwrap();
}

#[test]
fn answers_cover_every_owed_point_once_and_no_resolved_one() {
    let mut talk = Talk::new(&[2, 1]);
    talk.respond([words("1"), resolve("3")]).unwrap();
    for (points, mention) in [
        (&["2"][..], "Add: 1"),
        (&["1", "9"], "9 does not exist"),
        (&["1", "1"], "twice"),
        (&["1", "3"], "3 is already resolved"),
    ] {
        let answers = points.iter().map(|point| answer(point, 0));
        refused(talk.answer(answers), Code::ContentInvalid, mention);
    }
}

#[test]
fn resolving_a_point_resolves_those_below_and_words_below_reopen_it() {
    for resolution in [resolve("1"), resolve_with_note("1")] {
        let mut talk = Talk::branched();
        talk.respond([resolution, words("2")]).unwrap();
        assert_eq!(talk.those(PointState::Resolved), ["1", "1.1", "1.2"]);
        talk.answer([answer("2", 0)]).unwrap();
        talk.respond([words("1.1")]).unwrap();
        assert_eq!(talk.those(PointState::WithAgent), ["1.1"]);
        assert_eq!(talk.those(PointState::Open), ["1"]);
        assert_eq!(talk.those(PointState::Resolved), ["1.2"]);
        refused(talk.answer([answer("1", 0)]), Code::ContentInvalid, "Add: 1.1");
        talk.answer([answer("1.1", 0), answer("1", 0)]).unwrap();
    }
}

#[test]
fn words_below_a_point_that_the_same_reply_resolves_are_a_closing_note() {
    for items in [[resolve("1"), words("1.1")], [words("1.1"), resolve("1")]] {
        let mut talk = Talk::branched();
        let status = talk.respond(items.into_iter().chain(["2", "3"].map(resolve)));
        assert_eq!(status, Ok(Status::Closed));
        assert!(talk.told(3).contains("closing note: Why 1.1?"));
    }
}
