//! Cuts the excerpt of a page that a snapshot job reports.

use serde_json::{Value, json};

use super::SNAPSHOT_CHARACTERS;
use crate::judging::{escape, quotation};

/// The maximum size of an excerpt after escaping.
pub(super) const MAX_SNAPSHOT_BYTES: usize = 6_000;
/// A partial word at either end is dropped if it is at most this long. Some scripts have no spaces.
const MAX_WORD_BYTES: usize = 60;

/// Returns up to [`SNAPSHOT_CHARACTERS`] of `page_text` on one line, with `passage` as near the middle as the page
/// allows. `None` if the page does not contain `passage`.
pub fn cut_excerpt(page_text: &str, passage: &str) -> Option<String> {
    let line = escape::to_single_line(page_text).split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let found = quotation::find_quote(passage, &line)?;
    let (mut start, mut end) = (found.start, found.end);
    let mut character_count = line[start..end].chars().count();
    let mut size = escape::measure_chat(&line[start..end]);
    let mut take = |character: char| {
        (character_count, size) =
            (character_count + 1, size + escape::measure_chat(character.encode_utf8(&mut [0; 4])));
        (character_count <= SNAPSHOT_CHARACTERS && size <= MAX_SNAPSHOT_BYTES).then_some(character.len_utf8())
    };
    loop {
        let before = line[..start].chars().next_back().and_then(&mut take);
        let after = line[end..].chars().next().and_then(&mut take);
        if before.is_none() && after.is_none() {
            break;
        }
        (start, end) = (start - before.unwrap_or(0), end + after.unwrap_or(0));
    }

    // A cut word could be quoted as another: "296" as "96".
    if start != 0 && !line[..start].ends_with(' ') {
        start += line[start..found.start].find(' ').filter(|offset| *offset <= MAX_WORD_BYTES).unwrap_or(0);
    }
    if end != line.len() && !line[end..].starts_with(' ') {
        let last_space = line[found.end..end].rfind(' ').map(|offset| found.end + offset);
        end = last_space.filter(|index| end - index <= MAX_WORD_BYTES).unwrap_or(end);
    }
    Some(line[start..end].trim_matches(' ').to_owned())
}

/// Builds the answer of a snapshot job. `page_texts` are the renderings of the page, and are empty if it is unreadable.
pub fn build_answer(page_texts: &[&str], passage: &str) -> Value {
    match page_texts.iter().find_map(|text| cut_excerpt(text, passage)) {
        Some(excerpt) => json!({ "status": "FOUND", "excerpt": excerpt }),
        None => json!({ "status": if page_texts.is_empty() { "UNREADABLE" } else { "ABSENT" } }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::court::CheckResult;
    use crate::court::replies::parse_snapshot;

    #[test]
    fn shows_both_sides_of_a_passage_far_down_a_page() {
        let filler = "Another match ended 296 minutes late.\n".repeat(300);
        let page = format!("{filler}It is false that Pedri created 71 chances, says the club. {filler}");
        let excerpt = cut_excerpt(&page, "Pedri created 71 chances").unwrap();
        let (before, after) = excerpt.split_once("It is false that Pedri created 71 chances, says").unwrap();
        assert!(before.len() > 900 && after.len() > 900 && excerpt.len() <= SNAPSHOT_CHARACTERS);
        assert!(excerpt.split(' ').all(|word| page.split_whitespace().any(|whole| whole == word)));
    }

    #[test]
    fn reports_an_absent_passage_instead_of_the_top_of_the_page() {
        assert_eq!(build_answer(&["Pedri created 171 chances."], "71 chances"), json!({ "status": "ABSENT" }));
        assert_eq!(build_answer(&[], "71 chances"), json!({ "status": "UNREADABLE" }));
    }

    #[test]
    fn the_contract_keeps_every_excerpt_whole() {
        for unit in ["x", "語", "𝄞", "<", "\"", "a b", "é\u{a0}", "\u{200b}\t"] {
            for (before, after) in [(0, 0), (0, 5_000), (5_000, 0), (5_000, 5_000), (300, 5_000)] {
                let page = format!("{} the cited passage {}", unit.repeat(before), unit.repeat(after));
                let answer = build_answer(&[&page], "the cited passage");
                let parsed = parse_snapshot(answer.to_string().as_bytes(), "the cited passage");
                assert_eq!(parsed, (CheckResult::Passed, answer["excerpt"].as_str().unwrap().to_owned()), "{unit:?}");
            }
        }
    }
}
