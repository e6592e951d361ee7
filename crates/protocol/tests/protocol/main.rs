//! What clients send, as they really send it. One binary, since each takes long to link.
#![cfg(test)]

mod arguments;
mod fuzzed;
