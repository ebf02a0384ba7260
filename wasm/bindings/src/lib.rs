//! The checker for JavaScript. `types.d.ts` describes what crosses the boundary.

mod arguments;
mod catalog;
mod files;
mod host;
mod questions;
mod results;

use std::collections::{BTreeMap, BTreeSet};

use iamgate_core::{Analysis, Bundle, Fixes, RenderOptions, Source};
use iamgate_syntax::path;
use js_sys::{Array, Uint8Array};
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::arguments::{Options, input, property, refuse};
use crate::results::{parse, to_js, with, with_report};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("../types.d.ts");

/// Checks files together. Broken files become findings; only bad arguments throw.
#[wasm_bindgen(unchecked_return_type = "Report")]
pub fn check(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    parse(&iamgate_report::json(&analyse(files, Options::new(options)?)?))
}

/// The report of `check`, with what it takes to show it.
#[wasm_bindgen(unchecked_return_type = "Inspection")]
pub fn inspect(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let analysis = analyse(files, Options::new(options)?)?;
    let places = analysis
        .findings
        .iter()
        .flat_map(|it| it.related.iter().map(|it| &it.location).chain([&it.location]));
    let mut masked = BTreeMap::from_iter(places.map(|place| (&place.file, analysis.text(place))));
    masked.retain(|_, text| text.contains('*'));
    let result = json!({
        "headline": iamgate_report::summary(&analysis, true),
        "units": analysis.units,
        "gaps": analysis.gaps(),
        "passedOver": analysis.passed_over,
        "masked": Vec::from_iter(masked),
    });
    with_report(&result, &analysis)
}

/// The findings of `check`, as SARIF 2.1.0.
#[wasm_bindgen]
pub fn sarif(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "SarifOptions")] options: &JsValue,
) -> Result<String, JsError> {
    let mut options = Options::new(options)?;
    let notes = options.take("notes")? == Some(true);
    Ok(iamgate_report::sarif(&analyse(files, options)?, notes))
}

/// Works out the fixed content of the files.
#[wasm_bindgen(unchecked_return_type = "Fixed")]
pub fn fix(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "FixOptions")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let mut options = Options::new(options)?;
    let fixes = if options.take("unsafe")? == Some(true) { Fixes::All } else { Fixes::Safe };
    let (sources, request, host) = input(files, options)?;
    let given = Array::from(files).into_iter().filter(|file| property(file, "content").is_string());
    let strings = BTreeSet::from_iter(
        given.filter_map(|file| Some(path::normalise(&property(&file, "path").as_string()?))),
    );

    let fixed = iamgate_core::fix(sources, &request, &host, fixes);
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
    let (mut sources, request, host) = input(files, options)?;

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
    let rendered = iamgate_core::render(bundle, &request, &host, how).map_err(|why| JsError::new(&why))?;
    left_out.extend(rendered.analysis.passed_over.iter().map(|passed| passed.file.clone()));
    let objects =
        rendered.objects.as_ref().map(|objects| Vec::from_iter(objects.iter().map(|object| &object.json)));
    let result = json!({"yaml": rendered.yaml(), "objects": objects, "evaluated": evaluated, "leftOut": left_out, "unmet": rendered.unmet});
    with_report(&result, &rendered.analysis)
}

/// The stages in which `render` has each unit's objects applied, and why.
#[wasm_bindgen(unchecked_return_type = "UnitOrder[]")]
pub fn order(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let (files, request, host) = input(files, Options::new(options)?)?;
    to_js(&iamgate_core::stages(files, &request, &host).map_err(refuse)?)
}

fn analyse(files: &JsValue, options: Options<'_>) -> Result<Analysis, JsError> {
    let (files, request, host) = input(files, options)?;
    let analysis = iamgate_core::check_with(files, &request, &host);
    request.ensure_cluster_exists(&analysis.summary.clusters).map_err(refuse)?;
    Ok(analysis)
}
