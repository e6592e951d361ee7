//! Export and import, a page at a time so that memory stays flat.

pub mod export;
pub mod import;
mod line_checks;

pub use export::ExportPage;
