//! Checks the dependencies between modules, as the `crate::` and `super::` paths in their sources show them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The app's top-level modules, lowest layer first. A module may import its own layer and those below it.
const LAYERS: [&[&str]; 5] = [&["platform"], &["state"], &["audit", "components", "wallet"], &["pages"], &["shell"]];

/// The source roots whose sibling modules must have no import cycle, each with the number of module levels to check.
const ACYCLIC_SOURCE_ROOTS: &[(&str, usize)] = &[
    ("src", usize::MAX),
    ("crates/protocol/src", 1),
    ("crates/client/src", 1),
    ("crates/agent/src", 1),
    ("crates/cli/src", 1),
    ("crates/devnet/src", 1),
];

/// A path in `module` that names `target`. Both are relative to the crate root.
#[derive(Debug)]
struct Import {
    module: Vec<String>,
    target: Vec<String>,
}

#[test]
fn no_module_imports_a_higher_layer() {
    let get_layer = |path: &[String]| {
        let layer = LAYERS.iter().position(|modules| modules.contains(&path[0].as_str()));
        layer.unwrap_or_else(|| panic!("`{}` is in no layer; add it to LAYERS", path[0]))
    };
    let mut violations = read_imports("src");
    violations.retain(|Import { module, target }| !module.is_empty() && get_layer(target) > get_layer(module));
    assert!(violations.is_empty(), "imports from a higher layer: {violations:#?}");
}

#[test]
fn no_page_imports_another_page() {
    let mut violations = read_imports("src");
    violations.retain(|Import { module, target }| {
        module.len() > 1 && module[0] == "pages" && target[0] == "pages" && target.get(1) != module.get(1)
    });
    assert!(violations.is_empty(), "move what pages share to `components` or `state`: {violations:#?}");
}

#[test]
fn sibling_modules_have_no_import_cycle() {
    let mut cycles = Vec::new();
    for &(source_root, level_count) in ACYCLIC_SOURCE_ROOTS {
        let imports = read_imports(source_root);
        let modules = imports.iter().map(|import| &import.module);
        let parents: BTreeSet<_> =
            modules.flat_map(|module| (0..module.len().min(level_count)).map(|depth| &module[..depth])).collect();
        for parent in parents {
            cycles.extend(
                find_cycle(&imports, parent).map(|cycle| format!("{source_root}/{}: {cycle}", parent.join("/"))),
            );
        }
    }
    assert!(cycles.is_empty(), "import cycles: {cycles:#?}");
}

#[test]
fn the_parser_resolves_every_path_form_and_skips_comments_literals_and_tests() {
    let source = r##"
        use crate::{a::{self, B}, c as alias};
        use super::super::d::*;
        // crate::comment
        pub(crate) fn run<'a>() { f('"', '\'', "\" crate::string", r#"" crate::raw"#); super::e::g() }
        mod tests { use crate::test_only; }
        mod inner { use super::H; }
    "##;
    let imports = parse_imports(source, &["x".to_owned(), "y".to_owned()]);
    let targets: Vec<_> = imports.iter().map(|import| import.target.join("::")).collect();
    assert_eq!(targets, ["a", "a::B", "c", "d", "x::e::g", "x::y::H"]);
}

#[test]
fn a_cycle_through_a_reexport_is_found() {
    let mut imports = parse_imports("pub use self::a::A; pub use b::B;", &[]);
    imports.extend(parse_imports("use super::B;", &["a".to_owned()]));
    imports.extend(parse_imports("use crate::A;", &["b".to_owned()]));
    assert_eq!(find_cycle(&resolve_reexports(imports), &[]).as_deref(), Some("a -> b -> a"));
}

#[test]
fn an_indirect_cycle_is_found() {
    let edges = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "b")];
    let imports = edges.map(|(module, target)| Import { module: vec![module.into()], target: vec![target.into()] });
    assert_eq!(find_cycle(&imports, &[]).as_deref(), Some("b -> c -> d -> b"));
    assert_eq!(find_cycle(&imports[..3], &[]), None);
}

/// A cycle among the direct children of module `parent`, formatted as `a -> b -> a`.
fn find_cycle(imports: &[Import], parent: &[String]) -> Option<String> {
    let get_child = |path: &[String]| path.strip_prefix(parent)?.first().cloned();
    let mut graph: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for import in imports {
        if let (Some(module), Some(target)) = (get_child(&import.module), get_child(&import.target))
            && module != target
        {
            graph.entry(module).or_default().insert(target);
        }
    }
    // Once the modules that import no remaining module are removed, every walk ends in a cycle.
    while let Some(leaf) = graph.keys().find(|module| !graph[*module].iter().any(|target| graph.contains_key(target))) {
        graph.remove(&leaf.clone());
    }
    let mut walk = vec![graph.keys().next()?.as_str()];
    loop {
        let next = graph[*walk.last()?].iter().find(|target| graph.contains_key(*target))?;
        if let Some(start) = walk.iter().position(|module| module == next) {
            return Some(format!("{} -> {next}", walk[start..].join(" -> ")));
        }
        walk.push(next);
    }
}

fn read_imports(source_root: &str) -> Vec<Import> {
    let imports = read_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source_root), &[]);
    assert!(!imports.is_empty(), "no import was found in {source_root}");
    resolve_reexports(imports)
}

/// Replaces each target that a module re-exports from one of its descendants with the descendant's item.
fn resolve_reexports(imports: Vec<Import>) -> Vec<Import> {
    let reexports: BTreeMap<_, _> = imports
        .iter()
        .filter(|Import { module, target }| target.starts_with(module))
        .map(|Import { module, target }| ([&module[..], &target[target.len() - 1..]].concat(), target.clone()))
        .collect();
    let resolve =
        |Import { module, target }| Import { module, target: reexports.get(&target).cloned().unwrap_or(target) };
    imports.into_iter().map(resolve).collect()
}

/// The imports of every Rust file under `directory`, which holds `module`.
fn read_directory(directory: &Path, module: &[String]) -> Vec<Import> {
    let mut imports = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut child = module.to_vec();
        child.extend((!["mod", "lib", "main"].contains(&name)).then(|| name.to_owned()));
        if path.is_dir() {
            imports.extend(read_directory(&path, &child));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            imports.extend(parse_imports(&fs::read_to_string(&path).unwrap(), &child));
        }
    }
    imports
}

/// The `use`, `crate::` and `super::` paths in `source`, the text of `file_module`, except those in a `tests` module.
/// A path into another crate is resolved as if it were relative, and so never leaves its module.
fn parse_imports(source: &str, file_module: &[String]) -> Vec<Import> {
    let tokens = tokenize(source);
    let (mut remaining, mut module, mut imports) = (&tokens[..], file_module.to_vec(), Vec::new());
    // For each open brace, whether it opens an inline module.
    let mut open_braces = Vec::new();
    loop {
        remaining = match remaining {
            [] => return imports,
            path_tree @ ["crate" | "super", "::", ..] | ["use", path_tree @ ..] => {
                let mut targets = Vec::new();
                let rest = parse_path_tree(path_tree, module.clone(), &mut targets);
                targets.retain(|target| !target.is_empty() && !module.iter().any(|name| name == "tests"));
                imports.extend(targets.into_iter().map(|target| Import { module: module.clone(), target }));
                rest
            }
            ["mod", name, "{", rest @ ..] => {
                module.push((*name).to_owned());
                open_braces.push(true);
                rest
            }
            [token, rest @ ..] => {
                open_braces.extend((*token == "{").then_some(false));
                if *token == "}" && open_braces.pop().expect("braces are balanced") {
                    module.pop();
                }
                rest
            }
        };
    }
}

/// Adds each path of the use tree at the start of `tokens`, resolved against `path`, to `targets`. Returns the rest.
fn parse_path_tree<'a>(tokens: &'a [&'a str], mut path: Vec<String>, targets: &mut Vec<Vec<String>>) -> &'a [&'a str] {
    let mut rest = &tokens[1..];
    match tokens[0] {
        "{" => {
            while rest[0] != "}" {
                rest = if rest[0] == "," { &rest[1..] } else { parse_path_tree(rest, path.clone(), targets) };
            }
            return &rest[1..];
        }
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" | "*" | "<" => {}
        name => path.push(name.to_owned()),
    }
    if let ["::", rest @ ..] = rest {
        return parse_path_tree(rest, path, targets);
    }
    targets.push(path);
    if let ["as", _, rest @ ..] = rest { rest } else { rest }
}

/// Identifiers, `::` and single punctuation characters. Comments and string and character literals are dropped.
fn tokenize(source: &str) -> Vec<&str> {
    let (mut rest, mut tokens) = (source.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let length = measure_comment_or_literal(rest).unwrap_or_else(|| {
            let word_length = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let length = if rest.starts_with("::") { 2 } else { word_length.max(first.len_utf8()) };
            tokens.push(&rest[..length]);
            length
        });
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The byte length of the comment, string or character literal that `text` starts with.
fn measure_comment_or_literal(text: &str) -> Option<usize> {
    let find_end = |start: usize, end: &str| text[start..].find(end).map(|index| start + index + end.len());
    if let Some(raw) = text.strip_prefix('r').or(text.strip_prefix("br")) {
        let quoted = raw.trim_start_matches('#');
        let terminator = format!("\"{}", &raw[..raw.len() - quoted.len()]);
        return find_end(text.len() - quoted.strip_prefix('"')?.len(), &terminator);
    }
    match text.as_bytes() {
        [b'/', b'/', ..] => find_end(2, "\n"),
        [b'/', b'*', ..] => find_end(2, "*/"),
        [b'\'', b'\\', ..] => find_end(3, "'"),
        // A lifetime has no closing quote.
        [b'\'', ..] => text.char_indices().nth(2).filter(|(_, c)| *c == '\'').map(|(index, _)| index + 1),
        [b'"', ..] => {
            let mut index = 1;
            while text.as_bytes()[index] != b'"' {
                index += if text.as_bytes()[index] == b'\\' { 2 } else { 1 };
            }
            Some(index + 1)
        }
        _ => None,
    }
}
