//! The commands. Each one's options are beside its code.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::output::ListFormat;
use crate::settings::CatalogOptions;
use crate::{argocd, ask, check, graph, keys, plan, render, serve, why};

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
    Check(Box<check::Options>),
    /// Say what merging a change creates, deletes, grants and revokes
    Plan(Box<plan::Options>),
    /// Find the service account keys that nothing tracks
    Keys(keys::Options),
    /// Check manifests, and print them ordered for the deployer
    Render(Box<render::Options>),
    /// Run as an Argo CD config management plugin
    Argocd(Box<argocd::Options>),
    /// Run as a KRM function for kustomize or kpt; also what no arguments and piped input mean
    Fn(Box<render::SharedOptions>),
    /// Run the admission server, for the API server or Kyverno to call
    Serve(Box<serve::Options>),
    /// Show who can act as what, and holds which roles
    Graph(Box<graph::Options>),
    /// List everyone who has a path to a permission on a resource
    WhoCan(Box<ask::Options>),
    /// Say whether one principal has such a path; exit with 1 if it has none
    Can(Box<ask::CanOptions>),
    /// Walk the chain from a pod to its Google token; exit with 1 if a link is broken
    Why(Box<why::Options>),
    /// Write a starter .iamgate.yaml from what a folder holds
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Show what the catalog knows about a kind, a field, a role or a permission
    Describe {
        /// Such as IAMPolicyMember.spec.role, roles/storage.objectViewer or storage.objects.get
        #[arg(value_name = "NAME")]
        query: String,
        #[arg(long, default_value = "text")]
        format: ListFormat,
        #[command(flatten)]
        catalog: CatalogOptions,
    },
    /// List the rules
    Rules {
        #[arg(long, default_value = "text")]
        format: ListFormat,
    },
    /// Show a rule's page
    Explain { rule: String },
    /// Print a completion script for a shell
    Completions { shell: Shell },
    /// Print the manual page
    #[command(hide = true)]
    Manpage,
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "iamgate", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One page, with a section for each command.
pub fn manpage() -> std::io::Result<String> {
    let (mut page, mut root) = (Vec::new(), Cli::command().disable_help_subcommand(true));
    root.build();
    let man = Man::new(root.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH \"EXIT STATUS\"");
    for command in root.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        page += &format!(".SH \"IAMGATE {}\"\n", command.get_name().to_uppercase());
        page += &String::from_utf8_lossy(&section).replace(".SH", ".SS");
    }
    Ok(page)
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
