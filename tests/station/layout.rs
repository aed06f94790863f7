//! The runtime's folders import in one direction, and so do the files of the firmware and of the program.
//! `docs/architecture.md` has the table.

use std::{collections::BTreeMap, fs, path::Path};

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

/// The code of a file, or of all in a folder, without comments and tests.
fn code_of(path: &Path) -> String {
    if path.is_dir() {
        let files = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        return files.filter(|file| !file.ends_with("tests.rs")).map(|file| code_of(&file)).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    source.split("mod tests {").next().unwrap().lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The modules that lie on a circle of imports, or lead to one. Their paths to each other begin with one of `prefixes`.
fn circling(modules: &BTreeMap<String, String>, root: &str, prefixes: &[&str]) -> Vec<String> {
    let exports = || root.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once("::"));
    let home = |name| exports().find(|export| first_names(export.1).contains(&name)).map_or(name, |export| export.0);
    let mut left = Vec::from_iter(modules.keys().cloned());
    let imports = |module: &String, others: &[String]| {
        let names = prefixes.iter().flat_map(|prefix| modules[module].split(prefix).skip(1)).flat_map(first_names);
        names.map(home).any(|name| name != module && others.iter().any(|other| other == name))
    };
    while let Some(place) = left.iter().position(|module| !imports(module, &left)) {
        left.remove(place);
    }
    left
}

#[test]
fn no_files_of_the_firmware_or_of_the_program_import_each_other_in_a_circle() {
    for (folder, root, prefixes) in
        [("firmware", "mod.rs", &["super::", "firmware::"][..]), ("bin/edge-runtime", "main.rs", &["crate::"])]
    {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
        let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|file| !file.ends_with(root));
        let modules = files.map(|file| (file.file_stem().unwrap().to_string_lossy().into_owned(), code_of(&file)));
        assert_eq!(circling(&modules.collect(), &code_of(&folder.join(root)), prefixes), [""; 0]);
    }
}

#[test]
fn a_circle_is_found_even_through_a_name_that_the_root_hands_on() {
    let modules = [("a", "use super::{b, c};"), ("b", "use super::First;"), ("c", "")];
    let modules = BTreeMap::from(modules.map(|(name, code)| (name.to_owned(), code.to_owned())));
    assert_eq!(circling(&modules, "pub use a::{First, Second};", &["super::"]), ["a", "b"]);
    assert_eq!(circling(&modules, "pub use c::First;", &["super::"]), [""; 0]);
}
