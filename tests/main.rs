//! Tests of the `iamgate` binary, as one program so that it links once.
#![allow(clippy::disallowed_methods)]

mod cli;
mod fixes;
mod ordering;
mod real_apiserver;
mod real_helm;
mod real_kustomize;
mod real_readers;
mod render;
mod reports;
mod rules;
mod settings;
mod support;
