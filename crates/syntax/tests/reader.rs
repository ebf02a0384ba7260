use iamgate_syntax::{Data, Dialect, Document, FileId, Node, ProblemKind, SourceFile, edit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(bytes: impl Into<Vec<u8>>) -> (SourceFile, Vec<Document>) {
    let source = SourceFile::decode("a.yaml", bytes.into());
    let documents = iamgate_syntax::read(FileId(0), &source, Dialect::Kubectl);
    (source, documents)
}

fn written(text: &str, path: &[&str]) -> String {
    let (source, documents) = read(text);
    source.slice(documents[0].root.as_ref().unwrap().at(path).unwrap().span).into()
}

#[test]
fn spans_hold_exactly_the_value() {
    assert_eq!(written("é: 'ü''x' # c\r\nb: 2\r\n", &["é"]), "'ü''x'");
    assert_eq!(written("a: &x !!str one\n  two  # c\n", &["a"]), "one\n  two");
    assert_eq!(written("a: |\n  ü\n  x\n\nb: 1\n", &["a"]), "ü\n  x");
    assert_eq!(written("a: {ü: [1, 2,], é: ok}\n", &["a", "ü"]), "[1, 2,]");
    assert_eq!(written("a:\n  b: 1\n  c: 2\n# d\ne: 3\n", &["a"]), "b: 1\n  c: 2");
    assert_eq!(written("{\"a\": {\"b\": \"\\u00e9\"}}", &["a", "b"]), "\"\\u00e9\"");
}

#[test]
fn spans_survive_a_normalised_layout() {
    let text = "a:\n  b: [\n\t'x',\n]\n  c: \"y\nz\"# d\n  e: last\n";
    assert_eq!(written(text, &["a", "c"]), "\"y\nz\"");
    assert_eq!(written(text, &["a", "e"]), "last");
}

#[test]
fn comments_are_kept_and_hashes_in_values_are_not_comments() {
    let (source, documents) = read("# one\na: b#c # two\nd: |\n  # text\ne: ['#', 1] # three\n");
    let comments: Vec<&str> = documents[0].comments.iter().map(|&span| source.slice(span)).collect();
    assert_eq!(comments, ["# one", "# two", "# three"]);
}

#[test]
fn a_broken_document_hides_no_other() {
    let (source, documents) = read("a: 1\n---\nb: [\n---\nc: 3\n");
    assert_eq!(
        documents.iter().map(|document| document.root.is_some()).collect::<Vec<_>>(),
        [true, false, true]
    );
    assert_eq!(source.line_of(documents[1].problems[0].span.start), 3);
}

#[test]
fn every_encoding_gives_the_same_places_and_is_written_back() {
    let text = "a: é\r\nb: 😀x\r\n";
    let units = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
    let encodings: [Vec<u8>; 3] = [
        format!("\u{FEFF}{text}").into(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        let (source, documents) = read(bytes.clone());
        let end = source.position(documents[0].root.as_ref().unwrap().get("b").unwrap().span.end);
        assert_eq!((end.line, end.column), (2, 6));
        assert_eq!(source.encode(&source.text), bytes);
    }
}

#[test]
fn depth_and_aliases_are_bounded() {
    let levels: String =
        (0..12).map(|n| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n}, ").repeat(9))).collect();
    let chain: String = (0..200).map(|n| format!("a{}: &a{0} [*a{n}]\n", n + 1)).collect();
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(5000));
    for text in [
        "- ".repeat(100_000),
        "{\"a\":".repeat(100_000),
        format!("a0: &a0 x\n{levels}"),
        format!("a0: &a0 x\n{chain}"),
        wide,
    ] {
        let (_, documents) = read(text);
        assert!(documents[0].root.is_none() && matches!(documents[0].problems[0].kind, ProblemKind::Invalid));
    }
}

fn check_spans(node: &Node, source: &SourceFile) {
    assert!(source.text.get(node.span.range()).is_some(), "{node:?}");
    if let (Some(span), Data::String(text)) = (node.exact_span(), &node.data) {
        assert_eq!(source.slice(span), text.as_str());
    }
    node.items()
        .iter()
        .chain(node.entries().iter().map(|entry| &entry.value))
        .for_each(|child| check_spans(child, source));
}

const PIECES: &[&str] = &[
    "a", "é", "b: ", ":", "- ", "? ", "\n", "\n  ", "\r\n", "\r", "\t", " ", "[", "]", "{", "}", ",", "'",
    "\"", "\\", "#", "&x ", "*x", "!t ", "|", ">-", "<<: ", "---", "...", "1", "\u{85}", "\u{FEFF}", "%",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_spans_inside_it(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let (source, documents) = read(pieces.concat());
        for document in documents {
            document.root.iter().for_each(|root| check_spans(root, &source));
            for span in document.problems.iter().map(|problem| problem.span).chain(document.comments) {
                prop_assert!(source.text.get(span.range()).is_some());
            }
        }
    }

    #[test]
    fn a_written_scalar_reads_back_as_its_text(text in "[a-cyne0-9_.:/@+ #'\"é-]{0,8}") {
        let (_, documents) = read(format!("a: {0}\nb: [{0}]\n", edit::scalar(&text)));
        prop_assert_eq!(documents[0].root.as_ref().unwrap().to_json(), serde_json::json!({"a": text, "b": [text]}));
    }
}
