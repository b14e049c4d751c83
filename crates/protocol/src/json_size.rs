//! Bounds the memory that untrusted JSON takes once it is parsed, which can be a hundred times its length.

/// The limit on the nodes of a parsed document, in bytes. The contents of strings are not counted.
pub const MAX_TREE_BYTES: usize = 64 << 20;
/// An element or member, including its container's spare capacity.
const VALUE_BYTES: usize = 64;
/// The smallest allocation of an array.
const ARRAY_BYTES: usize = 128;
/// The smallest allocation of an object: one B-tree node.
const OBJECT_BYTES: usize = 704;

/// Whether a `serde_json::Value` of `json` would exceed about [`MAX_TREE_BYTES`]. It allocates nothing.
pub fn is_tree_too_large(json: &[u8]) -> bool {
    let (mut tree_bytes, mut is_in_string, mut is_escaped) = (0, false, false);
    json.iter().any(|byte| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => is_escaped = *byte == b'\\',
            b',' => tree_bytes += VALUE_BYTES,
            b'[' => tree_bytes += ARRAY_BYTES,
            b'{' => tree_bytes += OBJECT_BYTES,
            _ => {}
        }
        tree_bytes > MAX_TREE_BYTES
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_list_too_large(item: &str, count: usize) -> bool {
        is_tree_too_large(format!("[{}]", vec![item; count].join(",")).as_bytes())
    }

    #[test]
    fn counts_values_arrays_and_objects() {
        for (item, accepted_count) in [("0", 1_000_000), ("[0]", 340_000), (r#"{"a":0}"#, 85_000)] {
            assert!(!is_list_too_large(item, accepted_count), "{item}");
            assert!(is_list_too_large(item, accepted_count * 11 / 10), "{item}");
        }
    }

    #[test]
    fn ignores_the_contents_of_strings() {
        assert!(!is_list_too_large(r#""\"{[,{""#, 100_000));
        assert!(is_list_too_large(r#""\\",{}"#, 100_000));
    }
}
