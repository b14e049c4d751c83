//! CSV and iCalendar exports. Both escape market text to prevent injection.

use alloy_primitives::keccak256;
use construe_protocol::market::Position;

use super::Todo;
use super::position::format_shares;
use crate::components::market::format_stage;
use crate::platform::browser;
use crate::state::chain::get_chain;
use crate::state::format;

const CALENDAR_LINE_BYTES: usize = 75;

pub(super) fn format_csv(positions: &[Position]) -> String {
    let collateral = &get_chain().deployment.collateral;
    // The byte-order mark makes Excel read UTF-8.
    let mut csv = "\u{feff}market,question,stage,shares,unit,cost,value,credit,payout,profit,claimed\r\n".to_owned();
    for position in positions {
        let market = &position.market;
        let cells = [
            market.id.to_string(),
            escape_csv_cell(&market.terms.question),
            escape_csv_cell(&format_stage(market, position.stage)),
            escape_csv_cell(&format_shares(position, collateral).join(" / ")),
            escape_csv_cell(&collateral.symbol),
            collateral.format_exact(position.cost),
            collateral.format_exact(position.value),
            collateral.format_exact(position.get_pending_credit()),
            collateral.format_exact(position.payout),
            collateral.format_exact_profit(position.get_profit()),
            position.holding.claimed.to_string(),
        ];
        csv += &(cells.join(",") + "\r\n");
    }
    csv
}

/// A spreadsheet evaluates a cell that starts like a formula, even a quoted one. One that splits on semicolons ignores
/// the quotes, so the text after each semicolon is escaped too.
fn escape_csv_cell(text: &str) -> String {
    let escape_formula = |part: &str| {
        let first = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').chars().next();
        let is_formula = first.is_some_and(|first| "=+-@＝＋－＠".contains(first));
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    let parts: Vec<String> = text.replace(char::is_control, " ").split(';').map(escape_formula).collect();
    format!("\"{}\"", parts.join(";").replace('"', "\"\""))
}

/// An event at the deadline, with a reminder an hour before.
pub(super) fn format_calendar_event(todo: &Todo, due: u64) -> String {
    let format_timestamp = |time| format::format_utc(time).replace(['-', ':'], "");
    let link = browser::to_absolute_url(&todo.href);
    let summary = escape_calendar_text(&format!("{}: {}", todo.task, todo.subject));
    let lines = [
        "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:-//Construe//EN\nBEGIN:VEVENT".to_owned(),
        format!("UID:{:x}", keccak256(format!("{}{due}", todo.href))),
        format!("DTSTAMP:{}\nDTSTART:{}", format_timestamp(get_chain().now_untracked()), format_timestamp(due)),
        format!("SUMMARY:{summary}\nURL:{link}"),
        format!("BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER:-PT1H\nDESCRIPTION:{summary}\nEND:VALARM"),
        "END:VEVENT\nEND:VCALENDAR".to_owned(),
    ];
    lines.join("\n").lines().map(fold_line).collect()
}

fn escape_calendar_text(text: &str) -> String {
    text.replace(char::is_control, " ").replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,")
}

fn fold_line(line: &str) -> String {
    let (mut folded, mut remaining_bytes) = (String::new(), CALENDAR_LINE_BYTES);
    for character in line.chars() {
        if character.len_utf8() > remaining_bytes {
            folded += "\r\n ";
            remaining_bytes = CALENDAR_LINE_BYTES - 1;
        }
        folded.push(character);
        remaining_bytes -= character.len_utf8();
    }
    folded + "\r\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_starts_a_formula() {
        let cases = [
            ("Is it \"good\", or not?", r#""Is it ""good"", or not?""#),
            ("=1+1", r#""'=1+1""#),
            ("\t@SUM(A1)", r#""' @SUM(A1)""#),
            ("-2 or +2?", r#""'-2 or +2?""#),
            ("a;=1+1", r#""a;'=1+1""#),
            ("a\r\n=1", r#""a  =1""#),
        ];
        for (text, cell) in cases {
            assert_eq!(escape_csv_cell(text), cell);
        }
    }

    #[test]
    fn calendar_text_cannot_start_a_property() {
        assert_eq!(escape_calendar_text("a,b;c\\\r\nURL:x"), r"a\,b\;c\\  URL:x");
    }

    #[test]
    fn long_lines_fold_between_characters() {
        let line = "é".repeat(200);
        assert!(fold_line(&line).split("\r\n").all(|part| part.len() <= CALENDAR_LINE_BYTES));
        assert_eq!(fold_line(&line).replace("\r\n ", ""), line + "\r\n");
    }
}
