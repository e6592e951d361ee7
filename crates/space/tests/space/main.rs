//! The space's real operations and SQL, on native SQLite with sockets in memory. One binary, since
//! each takes long to link.
#![cfg(test)]

mod support;

mod access;
mod agents;
mod attention;
mod blobs;
mod channels;
mod comments;
mod corrections;
mod event_sockets;
mod full_disk;
mod fuzzed;
mod jobs;
mod limits;
mod messages;
mod openings;
mod reading;
mod roster_changes;
mod rounds;
mod schema;
mod simulation;
mod socket_calls;
mod tasks;
mod transfer;
mod uploads;
mod waiting_call;
mod waits;
mod writes;
