//! What a space needs from the runtime under it.

use std::rc::Rc;

use loopback_protocol::Timestamp;

use crate::Result;

pub trait Platform {
    /// Runs one statement and returns all its rows.
    fn query(&self, sql: &str, params: &[Param]) -> Result<Vec<Row>>;

    /// Runs several statements, without parameters.
    fn script(&self, sql: &str) -> Result<()>;

    /// Runs `body` once. If it fails, none of its writes remain.
    fn transaction(&self, body: &mut dyn FnMut() -> Result<()>) -> Result<()>;

    /// The sockets accepted with this tag that have not closed.
    fn sockets(&self, tag: &str) -> Vec<Rc<dyn Socket>>;

    /// Replaces the one alarm, or removes it.
    fn set_alarm(&self, at: Option<Timestamp>);

    /// Bytes fit for a secret.
    fn random(&self) -> Result<[u8; 32]>;

    /// `detail` never holds a credential or an ask's text.
    fn log(&self, event: &str, detail: &str);
}

/// A socket that outlives the space's memory. Nothing sent leaves before earlier writes are durable.
pub trait Socket {
    /// What was last attached to it.
    fn attachment(&self) -> Option<String>;
    fn attach(&self, attachment: &str);
    /// Does nothing on a socket that has gone.
    fn send(&self, frame: &str);
    /// How much of what was sent is still in memory, because the other end has not taken it.
    fn unsent_bytes(&self) -> usize {
        0
    }
    fn close(&self, code: u16, reason: &str);
}

/// A bound value. There is no boolean, which the runtime would store as text.
#[derive(Clone, Copy, Debug)]
pub enum Param<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Null,
    Integer(i64),
    /// Also a blob of UTF-8.
    Text(String),
}

/// A row, read from left to right. A cell of another type reads as absent, so that damage to one
/// row cannot fail a whole list.
#[derive(Debug)]
pub struct Row(std::vec::IntoIter<Cell>);

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self(cells.into_iter())
    }
}

impl Row {
    pub fn maybe_text(&mut self) -> Option<String> {
        if let Some(Cell::Text(text)) = self.0.next() { Some(text) } else { None }
    }

    pub fn maybe_integer(&mut self) -> Option<i64> {
        if let Some(Cell::Integer(number)) = self.0.next() { Some(number) } else { None }
    }

    pub fn maybe_time(&mut self) -> Option<Timestamp> {
        self.maybe_integer().map(Timestamp)
    }

    pub fn text(&mut self) -> String {
        self.maybe_text().unwrap_or_default()
    }

    pub fn integer(&mut self) -> i64 {
        self.maybe_integer().unwrap_or_default()
    }

    pub fn time(&mut self) -> Timestamp {
        Timestamp(self.integer())
    }

    pub fn flag(&mut self) -> bool {
        self.integer() != 0
    }
}

impl<'a> From<&'a str> for Param<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Param<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a Option<String>> for Param<'a> {
    fn from(text: &'a Option<String>) -> Self {
        text.as_deref().into()
    }
}

impl<'a, T: Into<Param<'a>>> From<Option<T>> for Param<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl From<Timestamp> for Param<'_> {
    fn from(at: Timestamp) -> Self {
        Self::Integer(at.0)
    }
}

macro_rules! integer_params {
    ($($number:ty),+) => {$(
        impl From<$number> for Param<'_> {
            fn from(number: $number) -> Self {
                Self::Integer(i64::try_from(number).unwrap_or(i64::MAX))
            }
        }
    )+};
}
integer_params!(bool, u32, u64, usize, i64);

/// The parameters of a statement.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::Param::from($value)),*] };
}
pub(crate) use params;
