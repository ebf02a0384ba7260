//! Tests of the `iamgate` binary, as one program so that it links once.
#![allow(clippy::disallowed_methods)]

mod cli;
mod real_apiserver;
mod real_readers;
mod rules;
mod support;
