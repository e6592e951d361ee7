//! A call's wait socket, kept up through anything that happens to the space.

use std::rc::Rc;

use futures_channel::oneshot;
use loopback_domain::wording::Report;
use loopback_protocol::{Code, Problem, Timestamp};
use loopback_space::{
    from_json, to_json,
    wait::{Accepted, Action, Event, Message, Request, Start},
};
use wasm_bindgen::JsCast;
use worker::js_sys::Math;

use crate::{
    Result,
    link::{CLOSED_WITH_MESSAGE, Failure, Upgraded, WAIT_URL},
    runtime::{
        mailbox::{Mail, Mailbox},
        now, sleep, within,
    },
    visit::Visit,
};

const BACKOFF_MS_FIRST: i64 = 100;
const BACKOFF_MS_MAX: i64 = 5000;
/// A reconnect that hangs, as in a failover, must not hold up the client's keep-alives.
const RECONNECT_TIMEOUT_MS: i64 = 5000;
/// The pauses before asking again while another call holds the result. They outlast its grace.
const BUSY_PAUSES_MS: [i64; 7] = [2, 4, 8, 20, 50, 100, 200];

/// What [`Line::next`] came to.
pub enum Heard {
    Accepted,
    Settled {
        space: String,
        report: Box<Report>,
    },
    Refused(Problem),
    /// Nothing, in the time allowed.
    Silence,
    /// The client cancelled or went away.
    Gone,
}

pub struct Line {
    pub visit: Rc<Visit>,
    pub accepted: Option<Box<Accepted>>,
    /// What a new socket sends first. Once the move is accepted, it only resumes.
    start: Box<Start>,
    cancel_key: Option<String>,
    mailbox: Option<Mailbox>,
    failures: u32,
    retry_at: Timestamp,
    busy_count: usize,
    pub last_failure: Option<Problem>,
}

impl Line {
    pub fn new(visit: Rc<Visit>, start: Start, cancel_key: Option<String>) -> Self {
        let (start, retry_at) = (Box::new(start), Timestamp::default());
        Self {
            visit,
            accepted: None,
            start,
            cancel_key,
            mailbox: None,
            failures: 0,
            retry_at,
            busy_count: 0,
            last_failure: None,
        }
    }

    pub async fn next(&mut self, until: Timestamp) -> Heard {
        loop {
            if self.visit.edge.request.is_gone() {
                return Heard::Gone;
            }
            let heard = match &mut self.mailbox {
                Some(mailbox) => match mailbox.next(until).await {
                    Mail::Frame(frame) => self.hear(&frame).await,
                    Mail::Timeout => Some(Heard::Silence),
                    Mail::Ended => self.failed(Problem::defect("the wait socket closed")),
                },
                // Boxed, or every waiting call would keep room for it.
                None => Box::pin(self.connect(until)).await,
            };
            if let Some(heard) = heard {
                return heard;
            }
        }
    }

    pub fn send(&self, message: &Message) {
        to_json(message).iter().for_each(|frame| self.send_frame(frame));
    }

    /// Whether the client and the socket are both still there after this long.
    pub async fn holds_for(&mut self, ms: i64) -> bool {
        let Some(mailbox) = &mut self.mailbox else { return false };
        matches!(mailbox.next(now().plus(ms)).await, Mail::Timeout)
            && !self.visit.edge.request.is_gone()
    }

    pub fn end_with(self, message: &Message) {
        if let (Some(mailbox), Ok(frame)) = (self.mailbox, to_json(message)) {
            mailbox.close(CLOSED_WITH_MESSAGE, &frame);
        }
    }

    async fn connect(&mut self, until: Timestamp) -> Option<Heard> {
        if self.failures > 0 {
            sleep(self.retry_at.min(until).since(now()).max(0)).await;
            if self.retry_at >= until || now() >= until {
                return Some(Heard::Silence);
            }
        }
        let start = match self.start_frame() {
            Ok(start) => Rc::new(start),
            Err(problem) => return Some(Heard::Refused(problem)),
        };
        let is_first = self.failures == 0 && self.accepted.is_none();
        let timeout_ms = if is_first { until.since(now()) } else { RECONNECT_TIMEOUT_MS };
        let upgraded =
            within(timeout_ms, self.upgrade(Rc::clone(&start))).await.and_then(Result::ok);
        let late = || Err(Problem::defect("the space did not answer in time").into());
        let (socket, answer) = match upgraded.unwrap_or_else(late) {
            Ok(upgraded) => upgraded,
            // Mid-wait, a space that fails to wake may well wake the next time.
            Err(Failure::Refused(problem))
                if problem.code != Code::Defect || self.accepted.is_none() =>
            {
                return Some(Heard::Refused(problem));
            }
            Err(failure) => return self.failed(failure.into()),
        };
        self.visit.admitted();
        match Mailbox::open(socket, self.visit.edge.request.raw().signal().unchecked_into()) {
            Ok(mailbox) => self.mailbox = Some(mailbox),
            Err(problem) => return self.failed(problem),
        }
        match answer {
            Some(frame) => self.hear(&frame).await,
            // If the space took the move but its answer was too long, it ignores this copy.
            None => {
                self.send_frame(&start);
                None
            }
        }
    }

    /// Runs to its end even if the client or this call gives up first. The space may have attached
    /// the socket by then, and would hand replies to it for as long as nobody closed it.
    fn upgrade(&self, start: Rc<String>) -> oneshot::Receiver<Result<Upgraded, Failure>> {
        let request = Request {
            pass: self.visit.pass.clone(),
            ask_ids: self.start.ask_ids(),
            cancel_key: self.cancel_key.clone(),
        };
        let (link, (sender, receiver)) = (self.visit.link.clone(), oneshot::channel());
        self.visit.edge.spawn(async move {
            let upgraded = link.upgrade(WAIT_URL, &request, Some(&start)).await;
            if let Err(Ok((unwanted, _))) = sender.send(upgraded) {
                let _ = unwanted.accept().and_then(|()| unwanted.close(1000, ""));
            }
        });
        receiver
    }

    async fn hear(&mut self, frame: &str) -> Option<Heard> {
        self.failures = 0;
        match from_json(frame).unwrap_or_else(Event::Refused) {
            Event::Busy => {
                sleep(BUSY_PAUSES_MS.get(self.busy_count).copied().unwrap_or_default()).await;
                self.busy_count += 1;
                self.start.insist = self.busy_count >= BUSY_PAUSES_MS.len();
                self.start_frame().map(|start| self.send_frame(&start)).err().map(Heard::Refused)
            }
            Event::Accepted(accepted) => {
                self.start.action = Action::Resume(accepted.following.clone());
                let elsewhere = self.accepted.insert(accepted).elsewhere;
                self.mailbox.take_if(|_| elsewhere);
                (!elsewhere).then_some(Heard::Accepted)
            }
            Event::Settled { space, report } => Some(Heard::Settled { space, report }),
            Event::Refused(problem) => Some(Heard::Refused(problem)),
            Event::Cancelled => Some(Heard::Gone),
        }
    }

    /// `Message::Start`, without giving up the copy that a new socket would need.
    fn start_frame(&self) -> Result<String> {
        #[derive(serde::Serialize)]
        enum Borrowed<'a> {
            Start(&'a Start),
        }
        to_json(&Borrowed::Start(&self.start))
    }

    fn send_frame(&self, frame: &str) {
        self.mailbox.iter().for_each(|mailbox| mailbox.send(frame));
    }

    /// The jitter spreads out the thousands of waits that one restart cuts at once.
    fn failed(&mut self, problem: Problem) -> Option<Heard> {
        let backoff_ms = (BACKOFF_MS_FIRST << self.failures.min(8)).min(BACKOFF_MS_MAX);
        self.retry_at = now().plus((backoff_ms as f64 * (0.5 + Math::random() / 2.0)) as i64);
        self.failures = self.failures.saturating_add(1);
        (self.mailbox, self.last_failure) = (None, Some(problem));
        None
    }
}
