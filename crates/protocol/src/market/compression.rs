//! Decompresses the lens's compressed responses: Solady's `cdCompress`, a run-length encoding of 0x00 and 0xff.

/// The maximum decompressed size: several times the largest page that the contracts can return.
const MAX_BYTES: usize = 8 << 20;
/// The format inverts this many leading bytes.
const NEGATED_BYTES: usize = 4;

/// Decompresses `compressed`. `None` if it ends inside a run or exceeds the size limit.
pub fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes =
        compressed.iter().enumerate().map(|(index, byte)| if index < NEGATED_BYTES { !byte } else { *byte });
    let mut output = Vec::new();
    while let Some(byte) = bytes.next() {
        if byte != 0 {
            output.push(byte);
            continue;
        }
        let run = bytes.next().filter(|_| output.len() < MAX_BYTES)?;
        output.resize(output.len() + usize::from(run & 0x7f) + 1, if run & 0x80 == 0 { 0 } else { 0xff });
    }
    Some(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restores_runs_and_rejects_truncated_or_oversized_input() {
        assert_eq!(decompress(&[!0, !2, !7, !0, 0x81, 9]), Some(vec![0, 0, 0, 7, 0xff, 0xff, 9]));
        assert_eq!(decompress(&[!7, !0]), None);
        assert_eq!(decompress(&[0, 0x7f].repeat(MAX_BYTES / 100)), None);
    }
}
