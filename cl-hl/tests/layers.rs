//! The crate's modules import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use syn::visit::Visit;

/// From the bottom up. A module imports only from its own row or a lower one.
const LAYERS: [&[&str]; 6] = [
    &[
        "device", "dims", "env", "error", "heap", "kept", "macros", "panics", "process", "quirks",
        "types",
    ],
    &["order"],
    &["exit", "notify", "pool", "staging", "trace"],
    &["context", "shortcut"],
    &[
        "batch", "event", "image", "interop", "kernel", "memory", "program", "queue", "sharing",
        "transfer",
    ],
    &["algo", "array", "device_pool"],
];

/// Each module, with those that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// Every path that a file names, in its imports and in its code.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn of(file: &Path) -> Vec<Vec<String>> {
        let mut paths = Self::default();
        paths.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        paths.0
    }

    fn add_tree(&mut self, start: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add_tree(start, tree))
            }
            syn::UseTree::Name(name) => self.0.push(with(&name.ident)),
            syn::UseTree::Rename(rename) => self.0.push(with(&rename.ident)),
            syn::UseTree::Glob(_) => self.0.push(start.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The modules in `folder`, each with its files.
fn modules(folder: &Path) -> BTreeMap<String, Vec<PathBuf>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        if path.is_dir() {
            found.insert(name, modules(&path).into_values().flatten().collect());
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.insert(name, vec![path]);
        }
    }
    found
}

/// The imports between the modules in `folder`, whose paths start with one of `starts`. A name that
/// the file `root` passes on counts as that of the module that it comes from.
fn imports(folder: &Path, root: &str, starts: &[&[&str]]) -> Graph {
    let mut modules = modules(folder);
    let mut homes: BTreeMap<_, _> =
        modules.keys().map(|name| (name.clone(), name.clone())).collect();
    for path in Paths::of(&modules.remove(root).unwrap()[0]) {
        if let [module, .., name] = &path[..]
            && modules.contains_key(module)
        {
            homes.entry(name.clone()).or_insert_with(|| module.clone());
        }
    }
    let home_of = |path: Vec<String>| {
        let start = starts
            .iter()
            .find(|start| path.len() > start.len() && path[..start.len()] == ***start)?;
        homes.get(&path[start.len()]).cloned()
    };
    let imported = |(name, files): (&String, &Vec<PathBuf>)| {
        let homes = files.iter().flat_map(|file| Paths::of(file)).filter_map(home_of);
        (name.clone(), homes.filter(|home| home != name).collect())
    };
    modules.iter().map(imported).collect()
}

/// The modules that are in a circle, or import one.
fn in_circles(mut graph: Graph) -> Graph {
    assert!(graph.values().any(|imports| !imports.is_empty()), "no import was found");
    while let Some(leaf) =
        graph.iter().find(|(_, imports)| imports.is_empty()).map(|(name, _)| name.clone())
    {
        graph.remove(&leaf);
        graph.values_mut().for_each(|imports| _ = imports.remove(&leaf));
    }
    graph
}

#[test]
fn modules_keep_to_their_layers_and_form_no_circle() {
    let graph = imports(&source(), "lib", &[&["crate"]]);
    let layer = |name: &str| {
        LAYERS
            .iter()
            .position(|row| row.contains(&name))
            .unwrap_or_else(|| panic!("{name} has no layer"))
    };
    for (name, imports) in &graph {
        let above: Vec<_> = imports.iter().filter(|other| layer(other) > layer(name)).collect();
        assert!(above.is_empty(), "{name} imports {above:?}");
    }
    assert_eq!(in_circles(graph), Graph::new());
}

#[test]
fn the_files_of_device_pool_and_memory_form_no_circle() {
    for folder in ["device_pool", "memory"] {
        let graph =
            imports(&source().join(folder), "mod", &[&["super"], &["crate", folder], &["crate"]]);
        assert_eq!(in_circles(graph), Graph::new(), "in {folder}");
    }
}
