//! Tests of the `iamgate` binary, as one program so that it links once.
#![allow(clippy::disallowed_methods)]

mod admission;
mod changes;
mod cli;
mod coverage;
mod downloads;
mod fixes;
mod immutable;
mod installation;
mod keys;
mod limits;
mod long_objects;
mod loosening;
mod manual;
mod occurrences;
mod ordering;
mod outputs;
mod programs;
mod real_admission;
mod real_apiserver;
mod real_git;
mod real_helm;
mod real_kustomize;
mod real_readers;
mod real_tofu;
mod real_updates;
mod render;
mod reports;
mod rules;
mod serve;
mod settings;
mod support;
mod suppressions;
mod terraform;
mod walk;
