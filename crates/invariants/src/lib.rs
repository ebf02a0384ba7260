//! What must hold for any input. Each function panics if it does not.
//!
//! `tests/seeded.rs` calls them with seeded changes to the files in `seeds/`, and `fuzz/` with libFuzzer's.

use iamgate_catalog::Version;
use iamgate_core::{Analysis, Base, Bundle, Fixes, RenderOptions, Request, Source};
use iamgate_model::{Email, Member, Principal, Value};
use iamgate_syntax::{Dialect, FileId, Node, SourceFile, Span, edit};
use iamgate_terraform::constraint::{self, Constraint};

/// Every span lies in the file, and a string's exact span holds that string.
pub fn reader(data: &[u8]) {
    fn visit(node: &Node, file: &SourceFile) {
        assert!(file.text.get(node.span.range()).is_some(), "{node:?}");
        node.exact_span().into_iter().for_each(|span| assert_eq!(Some(file.slice(span)), node.as_str()));
        assert!(node.entries().iter().all(|entry| file.text.get(entry.key_span.range()).is_some()));
        node.items()
            .iter()
            .chain(node.entries().iter().map(|entry| &entry.value))
            .for_each(|child| visit(child, file));
    }
    let file = SourceFile::decode("a.yaml", data.into());
    for dialect in [Dialect::Kubectl, Dialect::Kustomize] {
        for document in iamgate_syntax::read(FileId(0), &file, dialect) {
            document.root.iter().for_each(|root| visit(root, &file));
            let spans = document.problems.iter().map(|problem| problem.span).chain(document.comments);
            spans.for_each(|span| assert!(file.text.get(span.range()).is_some(), "{span:?}"));
        }
    }
    iamgate_core::mask_secrets("a.yaml", data);
}

/// Fixes never make a file less readable, and rendering a second time changes nothing.
pub fn edits(data: &[u8]) {
    let (request, source) = (Request::default(), |content: &[u8]| vec![Source::file("a.yaml", content)]);
    let unreadable =
        |analysis: &Analysis| analysis.findings.iter().filter(|it| it.rule == "invalid-syntax").count();
    let before = iamgate_core::check_with(source(data), &request, &());
    reports(&before);
    let fixed = iamgate_core::fix(source(data), &request, &(), Fixes::All);
    assert!(unreadable(&fixed.analysis) <= unreadable(&before));
    fixed.changes.iter().for_each(|change| assert!(change.diff().contains("+++ b/a.yaml")));

    let (mut request, mut options) = (Request::default(), RenderOptions::default());
    (request.settings.orderer, options.report_only) = (Some(iamgate_core::Orderer::ArgoCd), true);
    let render =
        |content: &[u8]| iamgate_core::render(Bundle::Files(source(content)), &request, &(), options).ok();
    let objects = |rendered: iamgate_core::Rendered| {
        Some(Vec::from_iter(rendered.objects?.into_iter().map(|it| it.json)))
    };
    if let Some((yaml, once)) = render(data).and_then(|once| Some((once.yaml()?, once))) {
        assert_eq!(render(yaml.as_bytes()).and_then(objects), objects(once), "{yaml}");
    }

    let text = String::from_utf8_lossy(data);
    let written = SourceFile::decode("", format!("a: {}", edit::scalar(&text)).into());
    let read = iamgate_syntax::read(FileId(0), &written, Dialect::Kubectl).remove(0).root;
    assert_eq!(read.as_ref().and_then(|root| root.str_at(&["a"])), Some(&*text));
}

/// `data` is files, each after a line `=== path`. They can be checked, and they differ in nothing from themselves.
pub fn repository(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let files = text.split("=== ").filter_map(|file| file.split_once('\n'));
    let sources: Vec<Source> = files.map(|(path, content)| Source::found("", path, content)).collect();
    let mut request = Request::default();
    request.base = Some(Base::load("base", sources.clone(), &request, &()).into());
    let analysis = iamgate_core::check_with(sources, &request, &());
    reports(&analysis);
    assert!(analysis.findings.iter().all(|finding| finding.family != iamgate_core::Family::Change));
}

/// Each part of a member lies in its text.
pub fn members(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let span = Span::new(FileId(0), 0..text.len());
    let value = Value::assembled(&text, span, &[(0..text.len(), span)]);
    let address = Email::parse(&value);
    let mut parts = vec![address.id, address.project];
    match Member::parse(value).principal {
        Principal::Account(email) | Principal::People(email) => parts.extend([email.id, email.project]),
        Principal::Pods(pods) => parts.extend([pods.pool, pods.namespace].into_iter().chain(pods.name)),
        Principal::Domain(domain) => parts.push(domain),
        Principal::Invalid(flaw) => assert!(!flaw.reason.is_empty()),
        _ => {}
    }
    parts.iter().for_each(|part| assert!(text.get(part.span.range()).is_some(), "{part:?}"));
}

/// A constraint that allows a release is not empty, and raising its floor rules out what is below.
pub fn constraints(data: &[u8]) {
    let (text, floor) = (String::from_utf8_lossy(data), Version::new(5, 12, 0));
    for dialect in [constraint::Dialect::Provider, constraint::Dialect::Core] {
        let Some(parsed) = Constraint::parse(&text, dialect).ok().filter(|parsed| !parsed.prerelease) else {
            continue;
        };
        let probes = [Version::new(0, 0, 0), Version::new(5, 11, 9), floor].into_iter().chain(parsed.floor);
        let raised =
            Constraint::parse(&constraint::raised(&text, floor), dialect).expect("raising keeps it readable");
        for version in probes {
            assert!(!(parsed.allows(version) && parsed.is_empty()), "{version}");
            assert!(version >= floor || !raised.allows(version), "{version}");
        }
    }
}

/// Every finding can be shown, and no control character of the input reaches a terminal.
fn reports(analysis: &Analysis) {
    let mut options = iamgate_report::TextOptions::default();
    options.notes = true;
    for text in [
        iamgate_report::text(analysis, options),
        iamgate_report::markdown(analysis, true),
        iamgate_report::github(analysis, true),
    ] {
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}
