//! The runtime's folders import in one direction. `docs/architecture.md` has the table.

use std::{fs, path::Path};

/// Each may use those before it, so there can be no cycle.
const ORDER: [&str; 12] = [
    "base",
    "settings",
    "inference",
    "vision",
    "model",
    "store",
    "recognise",
    "device",
    "firmware",
    "interfaces",
    "simulation",
    "bench",
];

/// The first name of each path in what follows `crate::`, which may be a group in braces.
fn first_names(tree: &str) -> Vec<&str> {
    let name = |at: usize| tree[at..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '*').next();
    if !tree.starts_with('{') {
        return name(0).into_iter().collect();
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, letter) in tree.char_indices() {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        match (depth, letter) {
            (0, _) => break,
            (1, '{' | ',') => names.extend(name(at + 1).filter(|name| !name.is_empty())),
            _ => {}
        }
    }
    names
}

/// What a file names at the crate's root that its folder may not use. That includes the root's re-exports.
fn forbidden(file: &Path, source: &str) -> Vec<String> {
    let product = source.split("mod tests {").next().unwrap();
    let code = String::from_iter(product.lines().filter(|line| !line.trim_start().starts_with("//")));
    let rank = ORDER.iter().position(|folder| file.starts_with(folder)).expect("every folder has its place");
    let to_root = "super::".repeat(file.iter().count() - usize::from(file.ends_with("mod.rs")));
    let names = ["crate::", &to_root].into_iter().flat_map(|root| code.split(root).skip(1)).flat_map(first_names);
    names.filter(|name| !ORDER[..=rank].contains(name)).map(|name| format!("{}: {name}", file.display())).collect()
}

fn check(root: &Path, path: &Path) -> Vec<String> {
    match path.file_stem().unwrap().to_str().unwrap() {
        // Tests may draw their pictures with `simulation`.
        "tests" => Vec::new(),
        _ if path.is_dir() => path.read_dir().unwrap().flat_map(|entry| check(root, &entry.unwrap().path())).collect(),
        _ if path.extension().is_none_or(|extension| extension != "rs") => Vec::new(),
        _ => forbidden(path.strip_prefix(root).unwrap(), &fs::read_to_string(path).unwrap()),
    }
}

#[test]
fn each_folder_uses_only_those_before_it_and_says_so() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = root.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let folders = Vec::from_iter(entries.filter(|path| !path.ends_with("bin") && !path.ends_with("lib.rs")));
    assert_eq!(Vec::from_iter(folders.iter().flat_map(|folder| check(&root, folder))), [""; 0]);
    assert_eq!(folders.len(), ORDER.len());
    for folder in ORDER {
        let module = fs::read_to_string(root.join(folder).join("mod.rs")).unwrap();
        assert!(module.split("\n\n").next().unwrap().contains("It may use"), "{folder}");
        assert!(include_str!("../../docs/architecture.md").contains(&format!("| `{folder}/` |")), "{folder}");
    }
}

#[test]
fn an_import_against_the_order_is_found_however_it_is_written() {
    let found = |file: &str, source: &str| forbidden(Path::new(file), source).join(", ");
    assert_eq!(found("model/a.rs", "use crate::{base::{Error, store}, vision};\n// See crate::store."), "");
    assert_eq!(found("model/a.rs", "use crate::{\n    base::{A, B},\n    store::C,\n};"), "model/a.rs: store");
    assert_eq!(found("base/a.rs", "fn f() { crate::vision::g() }"), "base/a.rs: vision");
    assert_eq!(found("base/a.rs", "use crate::Station; use crate::*;"), "base/a.rs: Station, base/a.rs: *");
    assert_eq!(found("base/mod.rs", "use super::store;"), "base/mod.rs: store");
    assert_eq!(found("base/a.rs", "use super::store; use super::super::device;"), "base/a.rs: device");
}
