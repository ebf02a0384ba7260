//! The one place that decides to pass something over, and whether that can be done in silence.
//!
//! [`by_path`] judges a file before it is read, and [`by_content`] what it turns out to hold. Whatever
//! they pass over ends in [`account`], which makes a gap of it if it bears on Google Cloud and may be deployed.

pub(crate) mod by_content;
pub(crate) mod by_path;
mod template;

use iamgate_syntax::{FileId, SourceFile, Span};

use crate::bearing;
use crate::gaps::{Cause, Gap};
use crate::paths::below;

/// Why a file, or a document in it, is passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    Excluded,
    Workflow,
    BuildOutput,
    Hidden,
    TestData,
    Scaffold,
    /// Its chart accounts for it.
    PartOfChart,
    Empty,
    NotAManifest,
    LocalConfiguration,
    ToolConfiguration,
    Patch,
    Unlisted,
    UnusedComponent,
    TerraformState,
    NoTerraformRoot,
    /// It could not be checked, and has nothing of Google Cloud's.
    Unrelated,
    /// Not a manifest, but it has the Workload Identity annotation as a key.
    Values,
    /// A manifest that does not parse until its actions are filled in.
    Template,
    /// By its name, it is Jsonnet, CUE or a template of some tool.
    OtherLanguage,
    Terragrunt,
    Encrypted,
}

impl Reason {
    pub fn text(self) -> &'static str {
        match self {
            Self::Excluded => "excluded by the settings",
            Self::Workflow => "a workflow",
            Self::BuildOutput => "build output",
            Self::Hidden => "in a hidden folder, as build output is",
            Self::TestData => "test data",
            Self::Scaffold => "a scaffold",
            Self::PartOfChart => "part of a chart",
            Self::Empty => "empty",
            Self::NotAManifest => "not a manifest",
            Self::LocalConfiguration => "local configuration",
            Self::ToolConfiguration => "a tool's configuration",
            Self::Patch => "a patch",
            Self::Unlisted => "not listed by the kustomization that has its object",
            Self::UnusedComponent => "a component that no kustomization uses",
            Self::TerraformState => "Terraform state; check a plan, or the configuration",
            Self::NoTerraformRoot => "no Terraform root reads it",
            Self::Unrelated => "not read, wholly or in part, with nothing of Google Cloud's there",
            Self::Values => "values that no chart here is rendered with",
            Self::Template | Self::OtherLanguage => "a template, which iamgate does not render",
            Self::Terragrunt => "a Terragrunt stack, or a unit in JSON, which iamgate does not evaluate",
            Self::Encrypted => "SOPS data",
        }
    }

    /// Whether it holds only as long as no kustomization, chart or module reads the file.
    pub(crate) fn yields_to_a_reader(self) -> bool {
        self.is_guess()
            || matches!(
                self,
                Self::Excluded | Self::Workflow | Self::PartOfChart | Self::Values | Self::OtherLanguage
            )
    }

    /// Whether only the name of a folder says that nothing deploys the file.
    fn is_guess(self) -> bool {
        matches!(self, Self::BuildOutput | Self::Hidden | Self::TestData | Self::Scaffold)
    }
}

/// A folder that a deployer names.
pub(crate) struct Deployed<'a> {
    pub by: &'a str,
    pub folder: &'a str,
    pub span: Span,
}

/// The gaps that are left by what was passed over although it bears on Google Cloud and may be deployed.
pub(crate) fn account(
    passed_over: &[(FileId, Reason)],
    files: &[SourceFile],
    deployed: &[Deployed<'_>],
) -> Vec<Gap> {
    let (mut gaps, mut guessed) = (Vec::new(), Vec::new());
    for &(id, reason) in passed_over {
        let file = &files[id.0 as usize];
        gaps.extend(gap(id, file, reason));
        if reason.is_guess() && !deployed.is_empty() && bearing::sign_in(file).is_some() {
            guessed.push((file.path.as_str(), id, reason));
        }
    }
    guessed.sort_unstable();
    for &Deployed { by, folder, span } in deployed {
        let inside = below(&guessed, folder, |(path, ..)| path);
        let is_deployed = |path: &str| {
            by_path::of_folders(iamgate_syntax::path::below(folder, path).unwrap_or(path)).is_none()
        };
        if let Some(&(_, _, reason)) = inside.iter().find(|(path, ..)| is_deployed(path)) {
            let gap = Gap::new(
                Cause::SetAside,
                folder,
                span,
                format!("{by} deploys it, but it is taken for {}", taken_for(reason)),
            );
            gaps.push(Gap { files: inside.iter().map(|&(_, id, _)| id).collect(), ..gap });
        }
    }
    gaps
}

fn taken_for(reason: Reason) -> &'static str {
    if reason == Reason::Hidden { Reason::BuildOutput.text() } else { reason.text() }
}

fn gap(id: FileId, file: &SourceFile, reason: Reason) -> Option<Gap> {
    let (cause, sign) = match reason {
        Reason::Values => (Cause::LooseValues, bearing::declaration_in(file)),
        Reason::OtherLanguage => (Cause::Template, bearing::declaration_in(file)),
        Reason::Template => (Cause::Template, bearing::sign_in(file)),
        Reason::Terragrunt => (Cause::Terragrunt, bearing::sign_in(file)),
        Reason::Encrypted => (Cause::Encrypted, bearing::declaration_in(file)),
        _ => return None,
    };
    Some(Gap::new(cause, &file.path, Span::new(id, sign?), format!("it is {}", reason.text())))
}
