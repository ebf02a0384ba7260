//! Which program makes a folder's objects.

use iamgate_kustomize::FILE_NAMES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Renderer {
    /// Plain files.
    Directory,
    Helm,
    Kustomize,
}

impl Renderer {
    pub const ALL: [Self; 3] = [Self::Directory, Self::Helm, Self::Kustomize];

    /// The renderer of a folder that holds files with these names, if no option asks for another.
    ///
    /// Of a chart and a kustomization, Argo CD takes the one whose file sorts last, and it counts
    /// every name that ends in `Chart.yaml` for the chart.
    pub fn of_folder<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        let names: Vec<&str> = names.into_iter().collect();
        let has_chart = names.contains(&"Chart.yaml");
        let chart = names.iter().filter(|name| has_chart && name.ends_with("Chart.yaml")).max();
        let kustomization = names.iter().filter(|name| FILE_NAMES.contains(name)).max();
        match (chart, kustomization) {
            (None, None) => Self::Directory,
            _ if chart > kustomization => Self::Helm,
            _ => Self::Kustomize,
        }
    }

    /// The field of an Application's source that holds its options.
    pub fn field(self) -> &'static str {
        match self {
            Self::Directory => "directory",
            Self::Helm => "helm",
            Self::Kustomize => "kustomize",
        }
    }
}
