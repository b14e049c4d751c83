//! All terminal output. Questions, frameworks and rulings are untrusted, so text is printed with control characters and
//! bidirectional overrides escaped.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

#[derive(Clone, Copy, clap::Args)]
pub struct FormatArgs {
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write to standard output: {0}")]
pub struct OutputError(#[from] io::Error);

/// Prints `text` and a newline on standard output.
pub fn print_text(text: impl Display) -> Result<(), OutputError> {
    write_bytes(to_escaped_line(text).as_bytes())
}

/// Prints `value` as indented JSON on standard output. Escaping does not change the parsed value.
pub fn print_json(value: &impl Serialize) -> Result<(), OutputError> {
    print_text(serde_json::to_string_pretty(value).map_err(io::Error::from)?)
}

/// Prints `value` as JSON on one line, for commands that print a stream of values.
pub fn print_json_line(value: &impl Serialize) -> Result<(), OutputError> {
    print_text(serde_json::to_string(value).map_err(io::Error::from)?)
}

/// Writes `bytes` to standard output without escaping.
pub fn write_bytes(bytes: &[u8]) -> Result<(), OutputError> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // The consumer, such as `head`, has closed the pipe on purpose.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

/// Prints progress, a warning or an error on standard error.
pub fn print_note(text: impl Display) {
    // A failure to write to standard error cannot be reported.
    let _ = io::stderr().write_all(to_escaped_line(text).as_bytes());
}

/// Escapes unsafe characters and appends a newline. The escapes are JSON's `\uXXXX`, so JSON output stays valid.
fn to_escaped_line(text: impl Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars() {
        let is_bidi_control = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if is_bidi_control || (character.is_control() && !matches!(character, '\n' | '\t')) {
            line.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            line.push(character);
        }
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    const MALICIOUS_TEXT: &str = "Pédri\u{1b}[2J\r\u{9b}0m\u{202e}\u{7f}";

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(to_escaped_line(MALICIOUS_TEXT), "Pédri\\u001b[2J\\u000d\\u009b0m\\u202e\\u007f\n");
    }

    #[test]
    fn escaped_json_parses_to_the_same_value() {
        let printed = to_escaped_line(serde_json::to_string_pretty(&[MALICIOUS_TEXT]).unwrap());
        assert_eq!(serde_json::from_str::<[String; 1]>(&printed).unwrap(), [MALICIOUS_TEXT]);
    }
}
