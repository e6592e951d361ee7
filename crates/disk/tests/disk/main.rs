//! Reading real repositories, made with the installed git. One binary, since each takes long to link.
#![cfg(test)]

mod changes;
mod confinement;
mod files;
mod like_git;
mod limits;
mod programs;
mod support;
