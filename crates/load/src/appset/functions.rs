//! The functions that Argo CD adds to Go's templates, as far as ApplicationSets commonly use them.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::{FuncMap, TemplateError, Value};
use iamgate_syntax::{Data, Dialect, FileId, Node, SourceFile, Span, Style, emit, path};

/// The longest indentation that is written.
const DEEPEST_INDENT: usize = 1024;

/// `None` if the arguments do not fit.
type Function = fn(&[Value]) -> Option<Value>;

pub(super) fn all() -> FuncMap {
    let wrap = |&(name, function): &(&'static str, Function)| {
        let refusal = move || TemplateError::Exec(format!("`{name}` does not take these arguments"));
        let call: gotmpl::ValueFunc = Arc::new(move |arguments| function(arguments).ok_or_else(refusal));
        (name.to_owned(), call)
    };
    TEXT.iter().chain(DATA).map(wrap).collect()
}

const TEXT: &[(&str, Function)] = &[
    ("b64dec", |it| text(String::from_utf8(STANDARD.decode(one(it)?).ok()?).ok()?)),
    ("b64enc", |it| text(STANDARD.encode(one(it)?))),
    ("base", |it| text(path::name(one(it)?.trim_end_matches('/')))),
    ("cat", |it| text(shown(it).join(" "))),
    ("contains", |it| two(it).map(|(part, whole)| Value::Bool(whole.contains(part)))),
    ("dir", |it| text(path::shown(path::parent(one(it)?)))),
    ("hasPrefix", |it| two(it).map(|(part, whole)| Value::Bool(whole.starts_with(part)))),
    ("hasSuffix", |it| two(it).map(|(part, whole)| Value::Bool(whole.ends_with(part)))),
    ("indent", |it| text(indent(it)?)),
    ("join", |it| text(shown(items(it.get(1)?)?).join(it[0].as_str()?))),
    ("lower", |it| respell(one(it)?, str::to_lowercase)),
    ("nindent", |it| text(format!("\n{}", indent(it)?))),
    ("normalize", |it| respell(one(it)?, normalise)),
    ("quote", |it| {
        text(Vec::from_iter(shown(it).iter().map(|it| serde_json::json!(it).to_string())).join(" "))
    }),
    ("regexFind", |it| text(regex(it)?.find(it.get(1)?.as_str()?).map_or("", |found| found.as_str()))),
    ("regexMatch", |it| Some(Value::Bool(regex(it)?.is_match(it.get(1)?.as_str()?)))),
    ("regexReplaceAll", |it| text(regex(it)?.replace_all(it.get(1)?.as_str()?, it.get(2)?.as_str()?))),
    ("replace", |it| two(it).and_then(|(old, new)| respell(it.get(2)?.as_str()?, |it| it.replace(old, new)))),
    ("split", |it| {
        two(it).map(|(by, whole)| {
            map(whole.split(by).enumerate().map(|(at, it)| (format!("_{at}"), string(it))))
        })
    }),
    ("splitList", |it| two(it).map(|(by, whole)| Value::List(whole.split(by).map(string).collect()))),
    ("squote", |it| text(Vec::from_iter(shown(it).iter().map(|it| format!("'{it}'"))).join(" "))),
    ("toString", |it| text(it.first()?.to_string())),
    ("trim", |it| text(one(it)?.trim())),
    ("trimAll", |it| two(it).and_then(|(set, whole)| text(whole.trim_matches(|c| set.contains(c))))),
    ("trimPrefix", |it| two(it).and_then(|(part, whole)| text(whole.strip_prefix(part).unwrap_or(whole)))),
    ("trimSuffix", |it| two(it).and_then(|(part, whole)| text(whole.strip_suffix(part).unwrap_or(whole)))),
    ("trunc", |it| {
        it.first()?.as_int().and_then(|length| respell(it.get(1)?.as_str()?, |it| cut(it, length)))
    }),
    ("upper", |it| respell(one(it)?, str::to_uppercase)),
];

const DATA: &[(&str, Function)] = &[
    ("coalesce", |it| Some(it.iter().find(|it| it.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("default", |it| it.get(1).filter(|given| given.is_truthy()).or(it.first()).cloned()),
    ("dict", |it| {
        Some(map(it.chunks(2).map(|pair| (pair[0].to_string(), pair.get(1).cloned().unwrap_or(string(""))))))
    }),
    ("dig", dig),
    ("empty", |it| Some(Value::Bool(!it.first()?.is_truthy()))),
    ("first", |it| Some(items(it.first()?)?.first().cloned().unwrap_or(Value::Nil))),
    ("fromJson", |it| from_yaml(one(it)?)),
    ("fromYaml", |it| from_yaml(one(it)?)),
    ("fromYamlArray", |it| from_yaml(one(it)?)),
    ("get", |it| Some(it.first()?.field(it.get(1)?.as_str()?).cloned().unwrap_or(string("")))),
    ("has", |it| Some(Value::Bool(items(it.get(1)?).is_some_and(|all| all.contains(&it[0]))))),
    ("hasKey", |it| Some(Value::Bool(it.first()?.field(it.get(1)?.as_str()?).is_some()))),
    ("last", |it| Some(items(it.first()?)?.last().cloned().unwrap_or(Value::Nil))),
    ("list", |it| Some(Value::List(it.into()))),
    ("ternary", |it| it.get(usize::from(!it.get(2)?.is_truthy())).cloned()),
    ("toJson", |it| text(to_node(it.first()?).to_json().to_string())),
    ("toYaml", |it| text(emit::yaml(&to_node(it.first()?)).trim_end())),
];

/// A name that Kubernetes takes.
pub(super) fn normalise(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "-.".contains(c);
    let name: String =
        name.to_lowercase().chars().map(|c| if is_kept(c) { c } else { '-' }).take(253).collect();
    name.trim_matches(['-', '.']).into()
}

pub(super) fn to_value(node: &Node) -> Value {
    match &node.data {
        Data::Null => Value::Nil,
        Data::Bool(value) => Value::Bool(*value),
        Data::Int(value) => Value::Int(*value),
        Data::Float(value) => Value::Float(*value),
        Data::String(text) => string(text),
        Data::List(items) => Value::List(items.iter().map(to_value).collect()),
        Data::Map(entries) => {
            map(entries.iter().map(|entry| (entry.key.to_string(), to_value(&entry.value))))
        }
    }
}

fn to_node(value: &Value) -> Node {
    let span = Span::default();
    let scalar = |data| Node::new(data, span, Style::Derived);
    match value {
        Value::Nil => Node::null(span),
        Value::Bool(value) => scalar(Data::Bool(*value)),
        Value::Int(value) => scalar(Data::Int(*value)),
        Value::Float(value) => scalar(Data::Float(*value)),
        Value::List(items) => Node::list(items.iter().map(to_node), span),
        Value::Map(entries) => Node::map(entries.iter().map(|(key, value)| (&**key, to_node(value))), span),
        other => Node::derived(other.to_string(), span),
    }
}

fn string(text: &str) -> Value {
    Value::String(text.into())
}

fn text(text: impl AsRef<str>) -> Option<Value> {
    Some(string(text.as_ref()))
}

fn map(entries: impl Iterator<Item = (String, Value)>) -> Value {
    Value::Map(Arc::new(entries.map(|(key, value)| (key.into(), value)).collect()))
}

/// A text with a symbol in it stays as it is, so that the symbol is still one.
fn respell(old: &str, new: impl FnOnce(&str) -> String) -> Option<Value> {
    if old.contains(super::clusters::SYMBOL) { text(old) } else { text(new(old)) }
}

fn one(arguments: &[Value]) -> Option<&str> {
    arguments.first()?.as_str()
}

fn two(arguments: &[Value]) -> Option<(&str, &str)> {
    one(arguments).zip(arguments.get(1)?.as_str())
}

fn items(value: &Value) -> Option<&[Value]> {
    if let Value::List(items) = value { Some(items) } else { None }
}

fn shown(values: &[Value]) -> Vec<String> {
    values.iter().filter(|value| !matches!(value, Value::Nil)).map(Value::to_string).collect()
}

fn regex(arguments: &[Value]) -> Option<regex::Regex> {
    regex::Regex::new(one(arguments)?).ok()
}

fn indent(arguments: &[Value]) -> Option<String> {
    let width =
        usize::try_from(arguments.first()?.as_int()?).ok().filter(|&width| width <= DEEPEST_INDENT)?;
    let pad = " ".repeat(width);
    Some(format!("{pad}{}", arguments.get(1)?.as_str()?.replace('\n', &format!("\n{pad}"))))
}

/// The first `length` characters, or the last if it is negative.
fn cut(text: &str, length: i64) -> String {
    let count = usize::try_from(length.unsigned_abs()).unwrap_or(usize::MAX);
    let skipped = if length < 0 { text.chars().count().saturating_sub(count) } else { 0 };
    text.chars().skip(skipped).take(count).collect()
}

fn dig(arguments: &[Value]) -> Option<Value> {
    let [keys @ .., default, map] = arguments else { return None };
    Some(keys.iter().try_fold(map, |map, key| map.field(key.as_str()?)).unwrap_or(default).clone())
}

fn from_yaml(text: &str) -> Option<Value> {
    let documents = iamgate_syntax::read(FileId(0), &SourceFile::decode("", text.into()), Dialect::Kubectl);
    Some(to_value(documents.first()?.root.as_ref()?))
}
