//! The checker for JavaScript. `types.d.ts` describes what crosses the boundary.

mod arguments;

use iamgate_core::{Analysis, Bundle, Fixes, Question, RenderOptions, Request, Source};
use iamgate_syntax::path;
use js_sys::{Array, JSON, Reflect, Uint8Array};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::arguments::{Options, property, refuse, sources};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("../types.d.ts");

/// Checks files together. Broken files become findings; only bad arguments throw.
#[wasm_bindgen(unchecked_return_type = "Report")]
pub fn check(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request) = input(files, Options::new(options)?)?;
    parse(&iamgate_report::json(&analyse(files, &request)?))
}

/// The errors and warnings of `check`, as SARIF 2.1.0.
#[wasm_bindgen]
pub fn sarif(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<String, JsError> {
    let (files, request) = input(files, Options::new(options)?)?;
    Ok(iamgate_report::sarif(&analyse(files, &request)?, false))
}

/// Works out the fixed content of the files.
#[wasm_bindgen(unchecked_return_type = "Fixed")]
pub fn fix(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "FixOptions")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let mut options = Options::new(options)?;
    let fixes = if options.take("unsafe")? == Some(true) { Fixes::All } else { Fixes::Safe };
    let (sources, request) = input(files, options)?;
    let given =
        sources.iter().zip(Array::from(files)).filter(|(_, file)| property(file, "content").is_string());
    let strings: std::collections::BTreeSet<String> = given.map(|(source, _)| source.path().into()).collect();

    let fixed = iamgate_core::fix(sources, &request, &(), fixes);
    request.ensure_cluster_exists(&fixed.analysis.summary.clusters).map_err(refuse)?;
    let change = |change: &iamgate_core::Change| {
        let content = match strings.contains(&change.path) {
            true => JsValue::from_str(&String::from_utf8_lossy(&change.after)),
            false => Uint8Array::from(&change.after[..]).into(),
        };
        Ok(with(to_js(&json!({"path": change.path, "diff": change.diff()}))?, "content", &content))
    };
    let changes: Array = fixed.changes.iter().map(change).collect::<Result<_, JsError>>()?;
    Ok(with(with_report(&json!({"applied": fixed.applied}), &fixed.analysis)?, "changes", &changes))
}

/// Checks what is applied together, and orders it for the deployer. Throws if there is nothing to
/// render, or if that needs the real kustomize or Helm.
#[wasm_bindgen(unchecked_return_type = "Rendered")]
pub fn render(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "RenderOptions")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (mut options, mut how) = (Options::new(options)?, RenderOptions::default());
    how.no_order = options.take("order")? == Some(false);
    how.report_only = options.take("reportOnly")? == Some(true);
    let folder = path::normalise(&options.take::<String>("path")?.unwrap_or_default());
    let (mut sources, request) = input(files, options)?;

    let definition = sources
        .iter()
        .map(Source::path)
        .find(|file| path::parent(file) == folder && Bundle::is_definition(file));
    let evaluated = definition.is_some();
    let (bundle, mut left_out) = match definition.map(path::name) {
        Some("Chart.yaml") => return Err(JsError::new("only the real Helm can render a chart")),
        Some(_) => (Bundle::Preview { sources, folder }, Vec::new()),
        None => {
            sources.retain(|source| folder.is_empty() || path::below(&folder, source.path()).is_some());
            Bundle::plain(sources, &folder, &request).map_err(|why| JsError::new(&why))?
        }
    };
    let rendered = iamgate_core::render(bundle, &request, &(), how).map_err(|why| JsError::new(&why))?;
    left_out.extend(rendered.analysis.passed_over.iter().map(|passed| passed.file.clone()));
    let objects =
        rendered.objects.as_ref().map(|objects| Vec::from_iter(objects.iter().map(|object| &object.json)));
    let result = json!({"yaml": rendered.yaml(), "objects": objects, "evaluated": evaluated, "leftOut": left_out, "unmet": rendered.unmet});
    with_report(&result, &rendered.analysis)
}

/// Who can act as what, and holds which roles.
#[wasm_bindgen(unchecked_return_type = "Graph")]
pub fn graph(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request) = input(files, Options::new(options)?)?;
    let graph = iamgate_core::access(files, &request, &());
    request.ensure_cluster_exists(&graph.clusters).map_err(refuse)?;
    to_js(&graph)
}

/// Everyone who has a path to a permission on a resource. Throws if either name is not known.
#[wasm_bindgen(js_name = whoCan, unchecked_return_type = "Answer")]
pub fn who_can(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Question")] question: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    ask(files, None, question, options)
}

/// The surest path of one principal, or its nearest miss. Throws if a name is not known.
#[wasm_bindgen(unchecked_return_type = "Answer")]
pub fn can(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Question & { who: string }")] question: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    ask(files, Some(arguments::text(&property(question, "who"), "question.who")?), question, options)
}

fn ask(files: &JsValue, who: Option<String>, asked: &JsValue, options: &JsValue) -> Result<JsValue, JsError> {
    let (files, request) = input(files, Options::new(options)?)?;
    let field = |name| arguments::text(&property(asked, name), &format!("question.{name}"));
    let mut question = Question::who_can(field("permission")?, field("on")?);
    (question.who, question.now) = (who, property(asked, "now").as_string());
    let answer = iamgate_core::ask(files, &question, &request, &()).map_err(|why| JsError::new(&why))?;
    parse(&iamgate_report::answer_json(&answer))
}

/// The stages in which `render` has each unit's objects applied, and why.
#[wasm_bindgen(unchecked_return_type = "UnitOrder[]")]
pub fn order(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request) = input(files, Options::new(options)?)?;
    to_js(&iamgate_core::stages(files, &request, &()).map_err(refuse)?)
}

/// What the catalog knows about `Kind` or `Kind.path.to.field`. Throws if no release has it.
#[wasm_bindgen(unchecked_return_type = "Description")]
pub fn describe(
    #[wasm_bindgen(unchecked_param_type = "string")] query: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (query, request) = (arguments::text(query, "query")?, Options::new(options)?.request(&[])?);
    to_js(&iamgate_core::describe(&query, &request).map_err(|why| JsError::new(&why))?)
}

/// The kinds of the release in use.
#[wasm_bindgen(unchecked_return_type = "string[]")]
pub fn kinds(
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    to_js(&iamgate_core::kinds(&Options::new(options)?.request(&[])?))
}

/// The Config Connector releases in the catalog, oldest first.
#[wasm_bindgen]
pub fn releases() -> Vec<String> {
    iamgate_core::releases().iter().map(ToString::to_string).collect()
}

/// Every rule, with its page.
#[wasm_bindgen(unchecked_return_type = "Rule[]")]
pub fn rules() -> Result<JsValue, JsError> {
    parse(&iamgate_report::rules_json())
}

/// A file's text with `*` for each byte of a secret, or undefined if it has none.
#[wasm_bindgen(js_name = maskSecrets)]
pub fn mask_secrets(
    #[wasm_bindgen(unchecked_param_type = "SourceFile")] file: &JsValue,
) -> Result<Option<String>, JsError> {
    let path = arguments::text(&property(file, "path"), "file.path")?;
    Ok(iamgate_core::mask_secrets(&path, arguments::content(&property(file, "content"), "file.content")?))
}

/// Whether the CLI reads a file of this name when it walks a folder.
#[wasm_bindgen(js_name = isWanted)]
pub fn is_wanted(#[wasm_bindgen(unchecked_param_type = "string")] name: &JsValue) -> Result<bool, JsError> {
    Ok(Source::is_wanted(&arguments::text(name, "name")?))
}

fn input(files: &JsValue, options: Options<'_>) -> Result<(Vec<Source>, Request), JsError> {
    let files = sources(files, "files")?;
    let request = options.request(&files)?;
    Ok((files, request))
}

fn analyse(files: Vec<Source>, request: &Request) -> Result<Analysis, JsError> {
    let analysis = iamgate_core::check_with(files, request, &());
    request.ensure_cluster_exists(&analysis.summary.clusters).map_err(refuse)?;
    Ok(analysis)
}

fn parse(json: &str) -> Result<JsValue, JsError> {
    JSON::parse(json).map_err(|_| JsError::new("the result is too large"))
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsError> {
    parse(&serde_json::to_string(value)?)
}

fn with(object: JsValue, name: &str, value: &JsValue) -> JsValue {
    // It cannot fail on a plain object.
    _ = Reflect::set(&object, &name.into(), value);
    object
}

fn with_report(result: &serde_json::Value, analysis: &Analysis) -> Result<JsValue, JsError> {
    Ok(with(to_js(result)?, "report", &parse(&iamgate_report::json(analysis))?))
}
