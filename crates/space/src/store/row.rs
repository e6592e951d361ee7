//! Reading a row by its columns' names. A value of the wrong type is an error, never a default.

use std::rc::Rc;

use loopback_protocol::Problem;
use serde::de::DeserializeOwned;

use crate::{Cell, Result, from_json};

pub struct Row {
    columns: Rc<[String]>,
    cells: Vec<Cell>,
}

pub trait FromCell: Sized {
    /// `None` if the cell holds no such value.
    fn from_cell(cell: Cell) -> Option<Self>;
}

impl Row {
    pub const fn new(columns: Rc<[String]>, cells: Vec<Cell>) -> Self {
        Self { columns, cells }
    }

    pub fn get<T: FromCell>(&self, column: &str) -> Result<T> {
        let found = self.columns.iter().zip(&self.cells).find(|(name, _)| *name == column);
        let (_, cell) = found.ok_or_else(|| Problem::defect(format!("no column {column}")))?;
        decode(column, cell.clone())
    }

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        from_json(&self.get::<String>(column)?)
    }

    pub fn hex(&self, column: &str) -> Result<Vec<u8>> {
        hex::decode(self.get::<String>(column)?).map_err(|_| unreadable(column))
    }

    pub fn into_only_value<T: FromCell>(self) -> Result<T> {
        match (&*self.columns, <[Cell; 1]>::try_from(self.cells)) {
            ([column], Ok([cell])) => decode(column, cell),
            _ => Err(Problem::defect("a query for one column has several")),
        }
    }
}

fn decode<T: FromCell>(column: &str, cell: Cell) -> Result<T> {
    T::from_cell(cell).ok_or_else(|| unreadable(column))
}

/// It leaves the value out, which could be a person's text.
fn unreadable(column: &str) -> Problem {
    Problem::defect(format!("the column {column} holds an unreadable value"))
}
