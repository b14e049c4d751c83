//! Parses and formats amounts: base units on one side, decimal text on the other.

use alloy_primitives::U256;

const MAX_INPUT_CHARS: usize = 120;
const MAX_DISPLAY_DECIMALS: usize = 6;
/// The zero of the Arabic-Indic, Persian, Devanagari, Bengali and Thai digits.
const ZERO_CODE_POINTS: [u32; 5] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50];

/// Why [`parse`] rejected a text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    /// The text has no digits.
    #[error("Enter an amount.")]
    Empty,
    /// The text starts with a minus sign.
    #[error("An amount cannot be negative.")]
    Negative,
    /// The first character that is neither a digit nor a separator.
    #[error("Use digits only, such as 12.50. {0:?} is not a digit.")]
    NotADigit(char),
    /// The separators match no digit grouping.
    #[error("The digit grouping is invalid. Write the amount like 1234.50.")]
    Separators,
    /// The only separator may be a decimal mark or a thousands separator.
    #[error("This could mean two amounts. Write {whole}{rest} or {whole}.{rest}0.")]
    Ambiguous {
        /// The digits before the separator.
        whole: String,
        /// The three digits after it.
        rest: String,
    },
    /// The fraction has more digits than this number of decimals.
    #[error("Use at most {0} decimal places.")]
    TooPrecise(u8),
    /// The value overflows 256 bits, or the text is over 120 characters.
    #[error("This amount is too large.")]
    TooLarge,
}

/// Reads `1234.5`, `1234,5`, `1,234.50`, `1.234,50` and `1 234,50` alike. `1,234` and `1.234` are refused, because
/// their value differs by a factor of 1,000 between locales. Full-width and other non-ASCII digits are accepted.
pub fn parse(text: &str, decimals: u8) -> Result<U256, AmountError> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if text.chars().nth(MAX_INPUT_CHARS).is_some() {
        return Err(AmountError::TooLarge);
    }
    let text: &str = &text.chars().map(fold_to_ascii).collect::<String>();
    if text.starts_with('-') {
        return Err(AmountError::Negative);
    }
    if let Some(invalid) = text.chars().find(|&c| !c.is_ascii_digit() && !is_decimal_mark(c) && !is_group_separator(c))
    {
        return Err(AmountError::NotADigit(invalid));
    }
    let (whole, fraction) = split_at_decimal_mark(text)?;
    let whole = remove_grouping(whole)?;
    if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(AmountError::Separators);
    }
    if whole.is_empty() && fraction.is_empty() {
        return Err(AmountError::Empty);
    }
    let (fraction, width) = (fraction.trim_end_matches('0'), usize::from(decimals));
    if fraction.len() > width {
        return Err(AmountError::TooPrecise(decimals));
    }
    U256::from_str_radix(&format!("0{whole}{fraction:0<width$}"), 10).map_err(|_| AmountError::TooLarge)
}

/// Maps full-width forms, non-ASCII digits and their separators to ASCII. Other characters are unchanged.
pub(crate) fn fold_to_ascii(character: char) -> char {
    let code_point = u32::from(character);
    let to_digit = |zero: &u32| char::from_digit(code_point.checked_sub(*zero)?, 10);
    match character {
        '\u{ff01}'..='\u{ff5e}' => char::from((code_point - 0xfee0) as u8),
        '\u{3000}' => ' ',
        '\u{2212}' => '-',
        '\u{3002}' | '\u{66b}' => '.',
        '\u{3001}' | '\u{60c}' => ',',
        '\u{66c}' => '\'',
        _ => ZERO_CODE_POINTS.iter().find_map(to_digit).unwrap_or(character),
    }
}

fn is_decimal_mark(c: char) -> bool {
    matches!(c, '.' | ',')
}

fn is_group_separator(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '\u{2019}' | '_')
}

fn split_at_decimal_mark(text: &str) -> Result<(&str, &str), AmountError> {
    let Some(index) = text.rfind(is_decimal_mark) else { return Ok((text, "")) };
    let (whole, mark, rest) = (&text[..index], &text[index..=index], &text[index + 1..]);
    if whole.contains(mark) {
        return Ok((text, ""));
    }
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if is_leading_group(whole) && rest.len() == 3 && all_digits(whole) && all_digits(rest) {
        return Err(AmountError::Ambiguous { whole: whole.to_owned(), rest: rest.to_owned() });
    }
    Ok((whole, rest))
}

fn is_leading_group(group: &str) -> bool {
    (1..=3).contains(&group.len()) && !group.starts_with('0')
}

/// Drops thousands separators. Inner groups may have two digits, as they do in India.
fn remove_grouping(whole: &str) -> Result<String, AmountError> {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Ok(whole.to_owned()) };
    let groups: Vec<&str> = whole.split(separator).collect();
    let digits = groups.concat();
    let [first, inner @ .., last] = &groups[..] else { return Err(AmountError::Separators) };
    let well_grouped = is_leading_group(first)
        && inner.iter().all(|group| matches!(group.len(), 2 | 3))
        && last.len() == 3
        && digits.bytes().all(|byte| byte.is_ascii_digit());
    if well_grouped { Ok(digits) } else { Err(AmountError::Separators) }
}

/// Every digit, ungrouped, in a form that [`parse`] reads back to the same amount.
pub fn format_exact(amount: U256, decimals: u8) -> String {
    let (whole, fraction) = split_digits(amount, decimals);
    match fraction.trim_end_matches('0') {
        "" => whole,
        fraction if fraction.len() == 3 && is_leading_group(&whole) => format!("{whole}.{fraction}0"),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// Rounds down, for amounts received: `1,234.56`, or three significant digits below one.
pub fn format(amount: U256, decimals: u8) -> String {
    let (whole, fraction) = split_digits(amount, decimals);
    let shown = &fraction[..count_display_decimals(&whole, &fraction)];
    let shown = shown.trim_end_matches('0');
    if whole == "0" && shown.is_empty() && !amount.is_zero() {
        return "<0.000001".to_owned();
    }
    let mut text = String::new();
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    format!("{text}.{shown:0<2}")
}

/// Like [`format`], but rounds up, for amounts paid.
pub fn format_up(amount: U256, decimals: u8) -> String {
    let (whole, fraction) = split_digits(amount, decimals);
    let step = U256::from(10).saturating_pow(U256::from(fraction.len() - count_display_decimals(&whole, &fraction)));
    format(amount.div_ceil(step).saturating_mul(step), decimals)
}

/// Drops the digits of `units` that [`format`] does not show. An amount too small to show is unchanged.
pub fn round_down_for_display(units: u128, decimals: u8) -> u128 {
    let (whole, fraction) = split_digits(U256::from(units), decimals);
    let step = 10_u128.saturating_pow((fraction.len() - count_display_decimals(&whole, &fraction)) as u32);
    if units < step { units } else { units - units % step }
}

/// For volumes: `950`, `12.3K`, `4.5M`, rounded down.
pub fn format_compact(amount: U256, decimals: u8) -> String {
    let (whole, _) = split_digits(amount, decimals);
    let (cut, suffix) = match whole.len() {
        0..=1 if !amount.is_zero() => return format(amount, decimals),
        0..=3 => return whole,
        4..=6 => (3, 'K'),
        7..=9 => (6, 'M'),
        _ => (9, 'B'),
    };
    let (units, rest) = whole.split_at(whole.len() - cut);
    format!("{units}.{}{suffix}", &rest[..1])
}

fn split_digits(amount: U256, decimals: u8) -> (String, String) {
    let decimals = usize::from(decimals);
    let mut whole = format!("{:0>width$}", amount.to_string(), width = decimals + 1);
    let fraction = whole.split_off(whole.len() - decimals);
    (whole, fraction)
}

fn count_display_decimals(whole: &str, fraction: &str) -> usize {
    let leading_zeros = fraction.len() - fraction.trim_start_matches('0').len();
    let decimal_count = if whole == "0" { leading_zeros + 3 } else { 2 };
    decimal_count.min(MAX_DISPLAY_DECIMALS).min(fraction.len())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn generate_amounts() -> impl Iterator<Item = (U256, u8)> {
        let mut rng = StdRng::seed_from_u64(7);
        (0..20_000).map(move |_| {
            let round = U256::from(10).pow(U256::from(rng.random_range(0..19)));
            let amount = U256::from(rng.random::<u128>() >> rng.random_range(0..128)) * round;
            (amount, [0, 2, 6, 18][rng.random_range(0..4)])
        })
    }

    #[test]
    fn parses_every_locale_format() {
        let forms = [
            "1234.5",
            "1234,5",
            "1,234.50",
            "1.234,50",
            "1 234,5",
            "1\u{202f}234,50",
            "1'234.5",
            "\u{feff} 01234.500\r\n",
            "1234.50000000000",
            "１２３４．５",
            "\u{3000}１，２３４．５０\u{3000}",
            "١٬٢٣٤٫٥",
            "१२३४.५",
        ];
        for form in forms {
            assert_eq!(parse(form, 6), Ok(U256::from(1_234_500_000)), "{form:?}");
        }
        for (form, units) in [(".5", 500), ("5.", 5_000), ("0,125", 125), ("1,00,000", 100_000_000), ("0", 0)] {
            assert_eq!(parse(form, 3), Ok(U256::from(units)), "{form:?}");
        }
    }

    #[test]
    fn ambiguous_amount_error_lists_both_values() {
        for form in ["1,500", "1.500", "１，５００"] {
            let message = parse(form, 6).unwrap_err().to_string();
            assert_eq!(message, "This could mean two amounts. Write 1500 or 1.5000.");
        }
    }

    #[test]
    fn returns_the_specific_error() {
        let cases = [
            (" ", AmountError::Empty),
            (".", AmountError::Empty),
            ("-1", AmountError::Negative),
            ("－１", AmountError::Negative),
            ("２５万", AmountError::NotADigit('万')),
            ("2²", AmountError::NotADigit('²')),
            ("1e6", AmountError::NotADigit('e')),
            ("0x10", AmountError::NotADigit('x')),
            ("1.2.3", AmountError::Separators),
            ("12 50", AmountError::Separators),
            ("1,23.45", AmountError::Separators),
            ("1.000,000.000", AmountError::Separators),
            ("1.5 0", AmountError::Separators),
            ("0.0000001", AmountError::TooPrecise(6)),
            (&"9".repeat(80), AmountError::TooLarge),
            (&"1".repeat(1_000_000), AmountError::TooLarge),
        ];
        for (index, (text, error)) in cases.into_iter().enumerate() {
            assert_eq!(parse(text, 6), Err(error), "case {index}");
        }
    }

    #[test]
    fn formats_for_display() {
        let cases = [
            (0_u64, "0.00", "0.00", "0"),
            (400_000, "0.40", "0.40", "0.40"),
            (12_345, "0.0123", "0.0124", "0.0123"),
            (187_259_999, "187.25", "187.26", "187"),
            (999_999_999, "999.99", "1,000.00", "999"),
            (1_284_567_000_000, "1,284,567.00", "1,284,567.00", "1.2M"),
        ];
        for (units, down, up, short) in cases {
            let amount = U256::from(units);
            assert_eq!([format(amount, 6), format_up(amount, 6), format_compact(amount, 6)], [down, up, short]);
        }
        assert_eq!(format(U256::from(1), 18), "<0.000001");
    }

    #[test]
    fn exact_text_reads_back_with_either_decimal_mark() {
        for (amount, decimals) in generate_amounts() {
            let text = format_exact(amount, decimals);
            assert_eq!(parse(&text, decimals), Ok(amount), "{text}");
            assert_eq!(parse(&text.replace('.', ","), decimals), Ok(amount), "{text}");
        }
    }

    #[test]
    fn rounding_brackets_the_amount_within_a_hundredth() {
        for (amount, decimals) in generate_amounts() {
            let down = format(amount, decimals);
            let down = if down.starts_with('<') { U256::ZERO } else { parse(&down, decimals).unwrap() };
            let up = parse(&format_up(amount, decimals), decimals).unwrap();
            assert!(down <= amount && amount <= up, "{amount} with {decimals} decimals");
            assert!((up - down) * U256::from(100) <= U256::from(10).pow(U256::from(decimals)));
        }
    }

    #[test]
    fn random_text_never_panics() {
        let mut rng = StdRng::seed_from_u64(8);
        let alphabet: Vec<char> = "0019.,, '\u{202f}-é".chars().collect();
        let accepted = (0..50_000).filter(|_| {
            let text: String = (0..rng.random_range(0..9)).map(|_| alphabet[rng.random_range(0..12)]).collect();
            parse(&text, 6).is_ok()
        });
        assert!(accepted.count() > 1_000);
    }
}
