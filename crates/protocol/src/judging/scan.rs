//! Searches text for special bytes, eight bytes at a time. This is the hot path of an audit.

// The site is compiled for size, and would call a function for each step of an iterator here.

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// Returns the index of the first byte that is below a space or is one of the ASCII `needles`.
#[inline(always)]
pub(crate) fn find_control_or_any<const N: usize>(needles: [u8; N], text: &str) -> Option<usize> {
    // Only the lowest bit that this sets is exact, and only that one is read.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (bytes, mut offset) = (text.as_bytes(), 0);
    while offset < bytes.len() {
        let word = load_word(&bytes[offset..]);
        let (mut found, mut needle_index) = (below(word, b' '), 0);
        while needle_index < N {
            found |= below(word ^ (ONES * u64::from(needles[needle_index])), 1);
            needle_index += 1;
        }
        if found != 0 {
            return Some(offset + found.trailing_zeros() as usize / 8);
        }
        offset += 8;
    }
    None
}

/// Returns the first eight bytes, padded with 0xff, which UTF-8 never uses.
#[inline(always)]
fn load_word(mut bytes: &[u8]) -> u64 {
    if let [a, b, c, d, e, f, g, h, ..] = *bytes {
        return u64::from_le_bytes([a, b, c, d, e, f, g, h]);
    }
    let mut word = u64::MAX;
    while let [earlier @ .., last] = bytes {
        (word, bytes) = (word << 8 | u64::from(*last), earlier);
    }
    word
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn matches_a_bytewise_search() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let length = random.random_range(0..40);
            let text: String = (0..length).map(|_| random.random_range('\u{1c}'..='\u{17f}')).collect();
            let expected = text.bytes().position(|byte| byte < b' ' || b"\"\\\x7f".contains(&byte));
            assert_eq!(super::find_control_or_any(*b"\"\\\x7f", &text), expected, "{text:?}");
        }
    }
}
