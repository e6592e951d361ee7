//! Rows to records and back.

pub mod asks;
pub mod meta;
mod search;
pub mod threads;
