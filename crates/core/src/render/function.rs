//! The KRM function: a ResourceList in, and the same list out with its order and our results.

use iamgate_syntax::{Data, Dialect, Node, SourceFile, Style, emit};
use serde_json::{Value, json};

use super::{Output, RenderOptions, Unmet, process, text};
use crate::analysis::Analysis;
use crate::finding::{Location, Severity};
use crate::request::Request;
use crate::settings::Settings;
use iamgate_load::{Bundle, Orderer, Source};

const PATHS: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];

#[derive(Debug)]
#[non_exhaustive]
pub struct FunctionOutput {
    /// The ResourceList, with every item that came in.
    pub list: String,
    pub analysis: Analysis,
    pub unmet: Vec<Unmet>,
    pub passed: bool,
}

/// The list's `functionConfig` adds to `request` and `options`.
///
/// # Errors
/// Why `input` is not a ResourceList, or what is wrong with its `functionConfig`.
pub fn run_function(
    input: &[u8],
    request: &Request,
    mut options: RenderOptions,
) -> Result<FunctionOutput, String> {
    let file = SourceFile::decode(Source::STDIN, input.into());
    let documents = iamgate_syntax::read(Default::default(), &file, Dialect::Kustomize);
    if let Some(problem) = documents.iter().flat_map(|document| &document.problems).next() {
        return Err(format!("{}:{}: {}", file.path, file.line_of(problem.span.start), problem.message));
    }
    let list = text::root_of(&file.text, Dialect::Kustomize)
        .filter(|list| list.str_at(&["kind"]) == Some("ResourceList"));
    let mut list =
        list.ok_or("standard input is not a ResourceList; `iamgate render -` takes plain manifests")?;
    let mut request = request.clone();
    configure(list.get("functionConfig"), &mut request, &mut options)
        .map_err(|why| format!("functionConfig: {why}"))?;
    let items = list.items_at(&["items"]).to_vec();
    // kpt says which file each item is from; kustomize does not.
    let is_argo = |item: &Node| {
        item.entries_at(&["metadata", "annotations"]).iter().any(|entry| entry.key.starts_with("argocd."))
    };
    if request.settings.orderer.is_none()
        && items.iter().any(|item| path_of(item).is_some())
        && !items.iter().any(is_argo)
    {
        request.settings.orderer = Some(Orderer::Kpt);
    }

    let sources = Vec::from_iter((!items.is_empty()).then(|| Source::stdin(input)));
    let (loaded, read) =
        iamgate_load::load_bundle(Bundle::Files(sources), Dialect::Kustomize, &request, &())?;
    let (analysis, mut outputs, unmet, passed) = process(loaded, read, &request, options);
    if !passed || outputs.len() != items.len() {
        outputs = items.iter().map(|node| Output { node: node.clone(), annotations: Vec::new() }).collect();
    }

    let findings = analysis.findings.iter().map(|finding| {
        let severity =
            if finding.severity == Severity::Note { json!("info") } else { json!(finding.severity) };
        let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        result(&items, &finding.location, &format!("{}{help}", finding.message), severity, finding.rule)
    });
    let results: Vec<Value> = findings
        .chain(
            unmet
                .iter()
                .map(|unmet| result(&items, &unmet.location, &unmet.message, json!("warning"), "order")),
        )
        .collect();

    let had_results = list.get("results").is_some();
    let annotated =
        Node { data: Data::List(outputs.iter().map(Output::annotated).collect()), ..list.clone() };
    list.set("items", list.span, annotated);
    let mut appended = String::new();
    if !results.is_empty() {
        let earlier = list.items_at(&["results"]).iter().map(Node::to_json);
        let results = text::node(&json!({"results": earlier.chain(results).collect::<Value>()}));
        appended = emit::yaml(&results);
        results.entries().iter().for_each(|entry| list.set(&entry.key, list.span, entry.value.clone()));
    }
    let is_right = |text: &String| {
        text::root_of(text, Dialect::Kustomize).is_some_and(|root| root.to_json() == list.to_json())
    };
    let spliced = splice(&file, &items, &outputs)
        .filter(|_| !had_results)
        .map(|text| text + &appended)
        .filter(is_right);
    Ok(FunctionOutput { list: spliced.unwrap_or_else(|| emit::yaml(&list)), analysis, unmet, passed })
}

/// The input's own text, with its comments, annotated and in the order of `outputs`.
fn splice(file: &SourceFile, items: &[Node], outputs: &[Output]) -> Option<String> {
    let line = |offset: u32| file.line_of(offset);
    // Each item owns the lines from the end of the one before it to its own end.
    let first =
        file.line_range(line(items.first().filter(|item| item.style == Style::Block)?.span.start)).start;
    let ends = items.iter().map(|item| file.line_range(line(item.span.end) + 1).start);
    let bounds: Vec<usize> = [first].into_iter().chain(ends).collect();
    let mut text = file.text[..first].to_owned();
    for output in outputs {
        let at = items.partition_point(|item| item.span.start < output.node.span.start);
        let (start, end) = (*bounds.get(at)?, *bounds.get(at + 1)?);
        text += &text::splice(file.text.get(start..end)?.to_owned(), output, Dialect::Kustomize)?;
        text += if text.ends_with('\n') { "" } else { "\n" };
    }
    Some(text + &file.text[*bounds.last()?..] + if file.text.ends_with('\n') { "" } else { "\n" })
}

fn path_of(item: &Node) -> Option<&str> {
    PATHS.iter().find_map(|key| item.str_at(&["metadata", "annotations", key]))
}

fn result(items: &[Node], location: &Location, message: &str, severity: Value, rule: &str) -> Value {
    let mut result = json!({"message": message, "severity": severity, "tags": {"rule": rule}});
    let Some(item) = items[..items.partition_point(|item| item.span.start <= location.span.start)].last()
    else {
        return result;
    };
    let parts = [&["apiVersion"][..], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    result["resourceRef"] =
        parts.iter().filter_map(|path| Some((path[path.len() - 1], item.str_at(path)?))).collect();
    let mut path = String::new();
    field_path(item, location.span.start, &mut path);
    if !path.is_empty() {
        result["field"] = json!({"path": path.trim_start_matches('.')});
    }
    if let Some(path) = path_of(item) {
        let index = item
            .at(&["metadata", "annotations", "internal.config.kubernetes.io/index"])
            .and_then(Node::scalar_text);
        result["file"] =
            json!({"path": path, "index": index.and_then(|index| index.parse::<u32>().ok()).unwrap_or(0)});
    }
    result
}

fn field_path(node: &Node, offset: u32, path: &mut String) {
    let fields =
        node.entries().iter().map(|entry| (format!(".{}", entry.key), entry.key_span.start, &entry.value));
    let items = node.items().iter().enumerate().map(|(at, item)| (format!("[{at}]"), item.span.start, item));
    if let Some((step, _, child)) =
        fields.chain(items).find(|(_, start, child)| (*start..=child.span.end).contains(&offset))
    {
        path.push_str(&step);
        field_path(child, offset, path);
    }
}

/// Settings stand in `data`, as a ConfigMap has them, or in `spec`.
fn configure(
    config: Option<&Node>,
    request: &mut Request,
    options: &mut RenderOptions,
) -> Result<(), String> {
    let Some(mut fields) = config.and_then(|config| config.get("data").or(config.get("spec"))).cloned()
    else {
        return Ok(());
    };
    let mut flag = |name: &str, default: bool| match fields
        .remove(name)
        .map(|value| value.scalar_text().unwrap_or_default())
        .as_deref()
    {
        None => Ok(default),
        Some(text) => text.parse().map_err(|_| format!("`{name}` must be true or false")),
    };
    options.no_order = !flag("order", !options.no_order)?;
    options.report_only = flag("reportOnly", options.report_only)?;
    let complete = flag("complete", false)?;
    let mut stated = Settings::parse("", emit::yaml(&fields).into())
        .map_err(|why| why.split_once(": ").map_or(why.clone(), |(_, why)| why.into()))?;
    stated.complete = complete;
    request.override_with(stated);
    Ok(())
}
