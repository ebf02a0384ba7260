//! The command line.

use std::path::PathBuf;

use anyhow::{Error, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use iamgate_core::{Crds, Orderer, Settings, Severity, Version};

use crate::files;

/// Checks the files that give GKE workloads their Google Cloud identity, offline.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 if nothing reaches --fail-on, 1 if something does, 2 if the job could not be done."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// When to use colour; `auto` follows the terminal and NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: Color,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what will go wrong with manifests
    Check(Box<Check>),
    /// Show what Config Connector's catalog knows about a kind or a field
    Describe {
        /// Such as IAMPolicyMember or IAMPolicyMember.spec.role
        #[arg(value_name = "KIND[.FIELD]")]
        query: String,
        #[command(flatten)]
        catalog: CatalogOptions,
        #[arg(long, default_value = "text")]
        format: ListFormat,
    },
    /// List the rules
    Rules {
        #[arg(long, default_value = "text")]
        format: ListFormat,
    },
    /// Show a rule's page
    Explain { rule: String },
}

#[derive(Args)]
pub struct Check {
    /// Files and folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    #[arg(value_parser = PossibleValuesParser::new(["error", "warning", "note"]).try_map(|name| name.parse::<Severity>()))]
    pub fail_on: Severity,
    /// Show notes, which are otherwise only counted
    #[arg(long)]
    pub notes: bool,
    #[command(flatten)]
    pub settings: SettingsOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct CatalogOptions {
    /// The installed Config Connector release [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    kcc_version: Option<Version>,
    /// A file or folder of CRDs that add to the built-in schemas or override them
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
}

#[derive(Args)]
pub struct SettingsOptions {
    #[command(flatten)]
    catalog: CatalogOptions,
    /// The Argo CD release [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    argocd_version: Option<Version>,
    /// What applies the manifests [default: from the annotations present]
    #[arg(long, value_parser = PossibleValuesParser::new(Orderer::NAMES).try_map(|name| name.parse::<Orderer>()))]
    orderer: Option<Orderer>,
    /// The namespace of objects that state none
    #[arg(long)]
    namespace: Option<String>,
    /// The project of resources whose object and Namespace name none
    #[arg(long)]
    project: Option<String>,
    /// The input is final and is all there is: what is missing or left as a placeholder is an error
    #[arg(long)]
    complete: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl Color {
    pub fn apply(self) {
        match self {
            Self::Auto => anstream::ColorChoice::Auto,
            Self::Always => anstream::ColorChoice::Always,
            Self::Never => anstream::ColorChoice::Never,
        }
        .write_global();
    }
}

impl CatalogOptions {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.kcc_version = self.kcc_version;
        if !self.crds.is_empty() {
            settings.crds = Crds::read(files::collect(&self.crds)?).map_err(Error::msg)?;
        }
        Ok(settings)
    }
}

impl SettingsOptions {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = self.catalog.settings()?;
        settings.argocd_version = self.argocd_version;
        settings.orderer = self.orderer;
        settings.namespace.clone_from(&self.namespace);
        settings.project.clone_from(&self.project);
        settings.complete = self.complete;
        Ok(settings)
    }
}
