//! Paths as text, with forward slashes. Nothing here looks at a file system.

/// `relative` from `folder`, without `.` and with each `..` taken where it can be. The top is "".
pub fn join(folder: &str, relative: &str) -> String {
    let folder = if relative.starts_with('/') { "" } else { folder };
    let absolute = folder.starts_with('/') || relative.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if absolute { "/" } else { "" }, parts.join("/"))
}

pub fn normalise(path: &str) -> String {
    join("", path)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders above `path`, nearest first, ending with "".
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// The way from `folder` to `path`. Both must be normal, and start from the same place.
pub fn relative(folder: &str, path: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty());
    let shared = parts(folder).zip(parts(path)).take_while(|(a, b)| a == b).count();
    parts(folder).skip(shared).map(|_| "..").chain(parts(path).skip(shared)).collect::<Vec<_>>().join("/")
}

/// For a message: the top is ".".
pub fn shown(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_joined_and_compared_by_whole_names() {
        assert_eq!(join("a/b", "./../c/"), "a/c");
        assert_eq!(join("a", "../../b"), "../b");
        assert_eq!(join("/a", ".."), "/");
        assert_eq!((below("a", "a/b"), below("a", "ab")), (Some("b"), None));
        assert_eq!(relative("/a/b", "/a/c/d"), "../c/d");
    }
}
