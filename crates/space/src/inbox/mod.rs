//! What people do, and what their inboxes are told.

pub mod broadcast;
mod drafts;
mod feeds;
pub mod panes;
mod reading;
mod replies;
