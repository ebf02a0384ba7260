//! The checker for JavaScript. `types.d.ts` describes what crosses the boundary.

use iamgate_core::{Baseline, Crds, Settings, Source};
use iamgate_syntax::path;
use js_sys::{Array, JSON, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = include_str!("../types.d.ts");

/// Checks files together. Broken files become findings; only bad arguments throw.
#[wasm_bindgen(unchecked_return_type = "Report")]
pub fn check(
    #[wasm_bindgen(unchecked_param_type = "readonly SourceFile[]")] files: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let files = sources(files, "files")?;
    let settings = settings(options, &files)?;
    let analysis = iamgate_core::check(files, &settings);
    parse(&iamgate_report::json(&analysis))
}

/// What the catalog knows about `Kind` or `Kind.path.to.field`. Throws if no release has it.
#[wasm_bindgen(unchecked_return_type = "Description")]
pub fn describe(
    #[wasm_bindgen(unchecked_param_type = "string")] query: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "Options")] options: &JsValue,
) -> Result<JsValue, JsError> {
    let query = query.as_string().ok_or_else(|| JsError::new("the query must be a string"))?;
    let description =
        iamgate_core::describe(&query, &settings(options, &[])?).map_err(|message| JsError::new(&message))?;
    parse(&serde_json::to_string(&description)?)
}

/// Every rule, with its page.
#[wasm_bindgen(unchecked_return_type = "Rule[]")]
pub fn rules() -> Result<JsValue, JsError> {
    parse(&iamgate_report::rules_json())
}

fn parse(json: &str) -> Result<JsValue, JsError> {
    JSON::parse(json).map_err(|_| JsError::new("the result is too large"))
}

fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

fn sources(files: &JsValue, name: &str) -> Result<Vec<Source>, JsError> {
    let files: &Array = files.dyn_ref().ok_or_else(|| JsError::new(&format!("`{name}` must be an array")))?;
    let source = |(index, file): (usize, JsValue)| {
        let refuse = |problem: &str| JsError::new(&format!("`{name}[{index}].{problem}"));
        let path = property(&file, "path").as_string().ok_or_else(|| refuse("path` must be a string"))?;
        let content = property(&file, "content");
        let bytes = content
            .as_string()
            .map(String::into_bytes)
            .or_else(|| Some(content.dyn_ref::<Uint8Array>()?.to_vec()));
        let bytes = bytes.ok_or_else(|| refuse("content` must be a string or a Uint8Array"))?;
        Ok(match property(&file, "root").as_string() {
            Some(root) => Source::found(root, path, bytes),
            None => Source::file(path, bytes),
        })
    };
    files.iter().enumerate().map(source).collect()
}

/// The settings file among `files` that is nearest the top, overridden by `options`.
fn settings(options: &JsValue, files: &[Source]) -> Result<Settings, JsError> {
    let is_settings = |file: &&Source| Settings::FILE_NAMES.contains(&path::name(file.path()));
    let mut settings = Settings::default();
    if let Some(file) = files.iter().filter(is_settings).min_by_key(|file| file.path().len()) {
        let refuse = |message: String| JsError::new(&message);
        settings = Settings::parse(file.path(), file.content().into()).map_err(refuse)?;
        settings.anchor("", path::parent(file.path()));
        let under = |named: &String| {
            let named = settings.resolve(named);
            files.iter().filter(move |file| path::below(&named, file.path()).is_some())
        };
        let crds: Vec<Source> = settings.crd_paths.iter().flat_map(under).cloned().collect();
        let baseline = settings.baseline_path.iter().flat_map(under).next();
        if let Some(file) = baseline {
            settings.baseline = Baseline::parse(file.path(), file.content().into()).map_err(refuse)?;
        }
        if !settings.crd_paths.is_empty() {
            settings.crds = Crds::read(crds).map_err(refuse)?;
        }
    }
    if options.is_null_or_undefined() {
        return Ok(settings);
    }
    let refuse = |problem: String| JsError::new(&format!("bad options: {problem}"));
    let json = JSON::stringify(options).ok().and_then(|json| json.as_string()).unwrap_or_default();
    let mut fields: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(&json).map_err(|_| refuse("they must be a plain object".into()))?;
    if fields.remove("crds").is_some() {
        settings.crds = Crds::read(sources(&property(options, "crds"), "crds")?).map_err(refuse)?;
    }
    settings.override_with(serde_json::from_value(fields.into()).map_err(|error| refuse(error.to_string()))?);
    Ok(settings)
}
