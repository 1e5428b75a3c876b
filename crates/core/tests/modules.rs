//! The shape of the crate: its top-level modules import each other in one direction only.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use regex_lite::Regex;

/// The modules that a file or a folder imports from, outside its tests.
fn imports(path: &Path) -> BTreeSet<String> {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return BTreeSet::new();
    } else if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| imports(&entry.unwrap().path())).collect();
    } else if path.extension().is_none_or(|extension| extension != "rs") {
        return BTreeSet::new();
    }
    let (statement, module) = (Regex::new(r"(?m)^use crate::[^;]*;").unwrap(), Regex::new(r"(\w+)::").unwrap());
    let source = fs::read_to_string(path).unwrap();
    let paths = statement.find_iter(&source).flat_map(|statement| module.captures_iter(statement.as_str()));
    paths.map(|path| path[1].to_owned()).collect()
}

#[test]
fn no_module_is_in_a_circle_of_imports() {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap().map(|entry| entry.unwrap().path());
    let mut left: BTreeMap<_, _> =
        paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), imports(&path))).collect();
    assert!(left["scheduler"].contains("capacity"));
    while let Some(leaf) = left.keys().find(|it| left[*it].iter().all(|used| used == *it || !left.contains_key(used))) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "{left:#?}");
}
