//! Git, for lists and stored objects only. None of these commands compares, converts or writes a file.

mod attributes;
mod listing;
mod objects;
mod process;
pub mod record;
mod repository;

pub use attributes::{Attributes, attributes_of};
pub use listing::{Entry, IndexEntry, Mode, Tree};
pub use objects::Objects;
pub use repository::Repository;
