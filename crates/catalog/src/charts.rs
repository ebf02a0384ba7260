//! The ServiceAccounts of public charts, from `data/charts.txt`.

/// One ServiceAccount of one chart.
#[derive(Clone, Copy, Debug)]
pub struct ChartAccount {
    /// The keys that lead to its values, with dots between.
    pub path: &'static str,
    name: &'static str,
    /// Its annotations may be a string of YAML.
    pub takes_text: bool,
    /// The value that puts it in another namespace than the release's.
    pub namespace_key: &'static str,
}

impl ChartAccount {
    /// That of a chart that follows `helm create`.
    pub const CONVENTIONAL: Self =
        Self { path: "serviceAccount", name: "{}", takes_text: false, namespace_key: "namespaceOverride" };

    /// Its default name. `full_name` gives the release's full name for a chart's name, or for its own.
    pub fn name(&self, full_name: impl FnOnce(Option<&str>) -> String) -> String {
        let Some((inside, suffix)) = self.name.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
            return self.name.into();
        };
        let (chart, length) = inside.split_once(':').unwrap_or((inside, ""));
        let full = full_name((!chart.is_empty()).then_some(chart));
        let cut: String = full.chars().take(length.parse().unwrap_or(63)).collect();
        format!("{}{suffix}", cut.trim_end_matches('-'))
    }
}

/// None if the chart is not in the table.
pub fn accounts_of(chart: &str) -> Vec<ChartAccount> {
    let row = |line: &'static str| {
        let mut words = line.split_whitespace();
        let (_, path, name) = (words.next().filter(|name| *name == chart)?, words.next()?, words.next()?);
        let moved_by = words.clone().find_map(|quirk| quirk.strip_prefix("namespace="));
        let namespace_key = moved_by.unwrap_or(ChartAccount::CONVENTIONAL.namespace_key);
        Some(ChartAccount { path, name, takes_text: words.any(|quirk| quirk == "text"), namespace_key })
    };
    include_str!("../data/charts.txt").lines().filter_map(row).collect()
}
