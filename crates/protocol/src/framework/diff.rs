//! A line diff of two frameworks.

use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::archive::Files;

/// If the product of the two line counts exceeds this, the file is shown as entirely replaced.
const MAX_PAIRS: usize = 1 << 20;

/// One line of a diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffLine<'a> {
    /// Present in both versions.
    Same(&'a str),
    /// Present only in the old version.
    Removed(&'a str),
    /// Present only in the new version.
    Added(&'a str),
}

/// Returns each changed, removed or added file with all its lines.
pub fn diff_files<'a>(old: &'a Files, new: &'a Files) -> Vec<(&'a str, Vec<DiffLine<'a>>)> {
    let lines = |files: &'a Files, path| files.get(path).map_or(vec![], |text| text.split_inclusive('\n').collect());
    let paths = old.keys().chain(new.keys().filter(|path| !old.contains_key(*path)));
    let changed = paths.filter(|path| old.get(*path) != new.get(*path));
    changed.map(|path| (path.as_str(), align_lines(&lines(old, path), &lines(new, path)))).collect()
}

/// Aligns `old` and `new` on a longest common subsequence.
fn align_lines<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<DiffLine<'a>> {
    if old.len() * new.len() > MAX_PAIRS {
        return old.iter().copied().map(DiffLine::Removed).chain(new.iter().copied().map(DiffLine::Added)).collect();
    }
    let operations = capture_diff_slices(Algorithm::Myers, old, new);
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(old, new));
    changes
        .map(|change| match change.tag() {
            ChangeTag::Equal => DiffLine::Same(change.value()),
            ChangeTag::Delete => DiffLine::Removed(change.value()),
            ChangeTag::Insert => DiffLine::Added(change.value()),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::DiffLine::{Added, Removed, Same};
    use super::*;

    #[test]
    fn shows_only_changed_files_and_keeps_common_lines() {
        let files =
            |a: &str, other: &str| [("a", a), ("same", "x"), (other, "y")].map(|(p, t)| (p.into(), t.into())).into();
        let (old, new): (Files, Files) = (files("1\n2\n3\n", "gone"), files("1\ntwo\n3\n", "new"));
        let edited = vec![Same("1\n"), Removed("2\n"), Added("two\n"), Same("3\n")];
        assert_eq!(diff_files(&old, &new), [("a", edited), ("gone", vec![Removed("y")]), ("new", vec![Added("y")])]);
    }

    #[test]
    fn both_texts_can_be_rebuilt_from_the_lines() {
        let mut rng = StdRng::seed_from_u64(9);
        for length in (0..300).map(|round| round % 12).chain([1_100]) {
            let mut text =
                || (0..length + rng.random_range(0..3)).map(|_| ["a", "b", "c"][rng.random_range(0..3)]).collect();
            let (old, new): (Vec<_>, Vec<_>) = (text(), text());
            let lines = align_lines(&old, &new);
            let before =
                lines.iter().filter_map(|line| if let Same(text) | Removed(text) = line { Some(*text) } else { None });
            let after =
                lines.iter().filter_map(|line| if let Same(text) | Added(text) = line { Some(*text) } else { None });
            assert_eq!((before.collect(), after.collect()), (old, new));
        }
    }
}
