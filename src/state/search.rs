//! Folds text for searching, and splits a query into terms.

use js_sys::JsString;

/// Each of these opens or closes a phrase.
const QUOTATION_MARKS: &[char] = &['"', '“', '”', '„', '«', '»', '「', '」', '＂'];

/// Returns the words of `text` in lower case, without diacritics or punctuation, separated by single spaces.
///
/// The browser decomposes non-ASCII text, which keeps Unicode's normalization tables out of the wasm.
pub fn fold_for_search(text: &str) -> String {
    match text.is_ascii() {
        true => fold_decomposed(text),
        false => fold_decomposed(&String::from(JsString::from(text).normalize("NFKD").to_lower_case())),
    }
}

/// Returns the folded terms of `query`. Each is a word, or a phrase that is in quotation marks.
pub fn split_terms(query: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for (index, segment) in query.split(QUOTATION_MARKS).enumerate() {
        // Folded text has no line break, so a phrase is not split.
        let separator = if index % 2 == 0 { ' ' } else { '\n' };
        for term in fold_for_search(segment).split(separator).filter(|term| !term.is_empty()) {
            terms.push(term.to_owned());
        }
    }
    terms
}

/// `text` must be in NFKD, with its non-ASCII letters in lower case.
fn fold_decomposed(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for (index, character) in text.char_indices() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' => folded.push(character.to_ascii_lowercase()),
            '.' | ',' if ends_and_starts_with_digit(&folded, &text[index + 1..]) => {
                // `3.5` differs from `35`, but `100,000` equals `100000`.
                if character == '.' {
                    folded.push('.');
                }
            }
            _ if is_ignored(character) => {}
            _ if is_separator(character) => {
                if !folded.is_empty() && !folded.ends_with(' ') {
                    folded.push(' ');
                }
            }
            // These letters have no decomposition.
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'þ' => folded.push_str("th"),
            'đ' | 'ð' => folded.push('d'),
            'ħ' => folded.push('h'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'ς' => folded.push('σ'),
            _ => folded.push(character),
        }
    }
    if folded.ends_with(' ') {
        folded.pop();
    }
    folded
}

fn ends_and_starts_with_digit(before: &str, after: &str) -> bool {
    before.as_bytes().last().is_some_and(u8::is_ascii_digit) && after.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// Full stops (`U.S.`), apostrophes, combining marks and invisible characters.
fn is_ignored(character: char) -> bool {
    matches!(
        character,
        '.' | '\'' | '`' | '‘' | '’' | '′' | '\u{2b9}'..='\u{2bf}'
            | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{65f}'
            | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
    )
}

/// Whitespace, punctuation and currency signs. ASCII letters and digits must be handled first.
fn is_separator(character: char) -> bool {
    matches!(
        character,
        '\0'..='\u{bf}' | '×' | '÷' | '−' | '\u{60c}' | '\u{61b}' | '\u{61f}' | '\u{964}'
            | '\u{2000}'..='\u{205f}' | '\u{20a0}'..='\u{20cf}' | '\u{3000}'..='\u{3003}' | '\u{3008}'..='\u{301f}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_removes_case_punctuation_and_spacing() {
        for (text, expected) in [
            ("  Is Pedri\tBarcelona's MVP?\r\n", "is pedri barcelonas mvp"),
            ("U.S. (team-mate), 2027.", "us team mate 2027"),
            ("$100,000 or 3.5%, 4", "100000 or 3.5 4"),
            ("?!", ""),
        ] {
            assert_eq!(fold_for_search(text), expected);
        }
    }

    #[test]
    fn folding_removes_diacritics_and_typography() {
        for (decomposed, expected) in [
            ("mbappe\u{301}", "mbappe"),
            ("barcelona’s — «best»", "barcelonas best"),
            ("¿ødegaard, łukasz, straße, yıldız?", "odegaard lukasz strasse yildiz"),
            ("\u{feff}foot\u{ad}ball\u{200b} €5", "football 5"),
            ("東京。大阪", "東京 大阪"),
        ] {
            assert_eq!(fold_decomposed(decomposed), expected);
        }
    }

    #[test]
    fn quotation_marks_keep_a_phrase_whole() {
        assert_eq!(split_terms(r#"Is "Most  valuable" it?"#), ["is", "most valuable", "it"]);
        assert_eq!(split_terms("“most valuable” „best player“"), ["most valuable", "best player"]);
        assert_eq!(split_terms(r#"pedri "most valu"#), ["pedri", "most valu"]);
        assert!(split_terms(r#" "" ? "#).is_empty());
    }
}
