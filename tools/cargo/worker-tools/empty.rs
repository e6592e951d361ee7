//! Cargo needs a target for each package here, and neither has any code.
