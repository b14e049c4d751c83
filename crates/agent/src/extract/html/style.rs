//! The part of the CSS cascade that decides whether text is visible.
//!
//! It applies `style` attributes and `<style>` elements. External stylesheets and conditional rules are not applied.

use cssparser::{Delimiter, ParseError, Parser, ToCss, Token};
use scraper::{ElementRef, Html, Selector};

use super::select_all;

/// Browser defaults, and the utility classes of common frameworks unless another class overrides them by width.
const DEFAULT_CSS: &str = r#"
    [hidden]:not([hidden=until-found]), dialog:not([open]), .hidden:not([class*=":"]),
    .d-none:not([class*=d-sm-], [class*=d-md-], [class*=d-lg-], [class*=d-xl-]) { display: none }
    del, s, strike, .line-through, .text-decoration-line-through { text-decoration: line-through }
"#;
const OFFSCREEN_PIXELS: f32 = -999.0;

/// A group of CSS properties that override each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Property {
    Display,
    Visibility,
    Opacity,
    TextDecoration,
    Offset,
    FontSize,
}

#[derive(Clone, Copy)]
struct Declaration {
    property: Property,
    hides_text: bool,
    is_important: bool,
}

struct Rule {
    selector: Selector,
    specificity: u32,
    declaration: Declaration,
}

/// How an element is displayed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    /// The font size is zero, which a descendant can override.
    ZeroFontSize,
    /// The element keeps its place, but its text is invisible or struck out.
    Concealed,
    /// `display: none`.
    Removed,
}

/// The rules that affect visibility, in ascending order of priority.
pub struct Stylesheet(Vec<Rule>);

impl Stylesheet {
    pub fn from_document(html: &Html) -> Self {
        let mut stylesheet = Self(Vec::new());
        stylesheet.add_rules(&mut Parser::new(DEFAULT_CSS));
        // Any rule of the page overrides a default.
        stylesheet.0.iter_mut().for_each(|rule| rule.specificity = 0);
        for style in select_all(html, "style:is(:not([media]), [media=all], [media=screen])") {
            stylesheet.add_rules(&mut Parser::new(&style.text().collect::<String>()));
        }
        stylesheet.0.sort_by_key(|rule| (rule.declaration.is_important, rule.specificity));
        stylesheet
    }

    pub fn compute_visibility(&self, element: &ElementRef, parent: Visibility) -> Visibility {
        // Pages hide their root until a script has loaded.
        if matches!(element.value().name(), "html" | "body") {
            return Visibility::Visible;
        }
        let inline = element.attr("style").map(|css| parse_declarations(&mut Parser::new(css))).unwrap_or_default();
        let is_hidden_by = |property, inherited: bool| {
            if let Some(declaration) = inline.iter().rfind(|declaration| declaration.property == property) {
                return declaration.hides_text;
            }
            let rules = || self.0.iter().filter(|rule| rule.declaration.property == property);
            // Few rules hide text, so most elements skip the cascade.
            (inherited || rules().any(|rule| rule.declaration.hides_text && rule.selector.matches(element)))
                && rules().rfind(|rule| rule.selector.matches(element)).is_none_or(|rule| rule.declaration.hides_text)
        };
        let concealing = [Property::Visibility, Property::Opacity, Property::TextDecoration, Property::Offset];
        if is_hidden_by(Property::Display, false) {
            Visibility::Removed
        } else if concealing.into_iter().any(|property| is_hidden_by(property, false)) {
            Visibility::Concealed
        } else if is_hidden_by(Property::FontSize, parent == Visibility::ZeroFontSize) {
            Visibility::ZeroFontSize
        } else {
            Visibility::Visible
        }
    }

    fn add_rules(&mut self, parser: &mut Parser) {
        let mut start = parser.position();
        loop {
            let prelude = parser.slice_from(start);
            match parser.next_including_whitespace_and_comments() {
                Ok(Token::CurlyBracketBlock) => {
                    let _ = parser.parse_nested_block(|block| {
                        self.add_block(prelude.trim(), block);
                        Ok::<_, ParseError<()>>(())
                    });
                }
                Ok(Token::Function(_) | Token::SquareBracketBlock | Token::ParenthesisBlock) => {
                    // Consumes the block, so that the next slice includes it.
                    let _ = parser.parse_nested_block(|_| Ok::<_, ParseError<()>>(()));
                    continue;
                }
                Ok(Token::Semicolon | Token::CDO | Token::CDC) => {}
                Ok(Token::Comment(_)) if prelude.trim().is_empty() => {}
                Ok(_) => continue,
                Err(_) => return,
            }
            start = parser.position();
        }
    }

    fn add_block(&mut self, prelude: &str, block: &mut Parser) {
        if prelude.starts_with("@layer") || matches!(prelude, "@media screen" | "@media all") {
            return self.add_rules(block);
        }
        let declarations = parse_declarations(block);
        if declarations.is_empty() {
            return;
        }
        // A selector that needs a browser's state, such as `:hover`, does not parse.
        let parse_selector = |input: &mut Parser| selectors::parser::Selector::parse(&scraper::selector::Parser, input);
        for parsed in Parser::new(prelude).parse_comma_separated_ignoring_errors(parse_selector) {
            let Ok(selector) = Selector::parse(&parsed.to_css_string()) else { continue };
            let build_rule =
                |&declaration| Rule { selector: selector.clone(), specificity: parsed.specificity(), declaration };
            self.0.extend(declarations.iter().map(build_rule));
        }
    }
}

fn parse_declarations(parser: &mut Parser) -> Vec<Declaration> {
    let mut pairs = Vec::new();
    while !parser.is_exhausted() {
        pairs.extend(parser.parse_until_after(Delimiter::Semicolon, |parser| {
            let name = parser.expect_ident()?.to_ascii_lowercase();
            parser.expect_colon()?;
            parser.skip_whitespace();
            let start = parser.position();
            while parser.next().is_ok() {}
            Ok::<_, ParseError<()>>((name, parser.slice_from(start).to_ascii_lowercase()))
        }));
    }
    // Content that fades in starts with an opacity of zero.
    let is_animated = pairs.iter().any(|(name, _)| ["animation", "trans"].iter().any(|start| name.starts_with(start)));
    let classify = |(name, value): &(String, String)| {
        let keyword = value.split(['!', ' ', '/', '\n', '\r', '\t']).next()?;
        let number = keyword.trim_end_matches(|unit: char| unit.is_ascii_alphabetic() || unit == '%').parse().ok();
        let (property, hides_text) = match name.as_str() {
            "display" => (Property::Display, keyword == "none"),
            "visibility" => (Property::Visibility, matches!(keyword, "hidden" | "collapse")),
            "opacity" => (Property::Opacity, number == Some(0.0) && !is_animated),
            "text-decoration" | "text-decoration-line" => (Property::TextDecoration, value.contains("line-through")),
            "left" | "top" | "text-indent" if number? <= OFFSCREEN_PIXELS => (Property::Offset, true),
            "font-size" => (Property::FontSize, number == Some(0.0_f32)),
            _ => return None,
        };
        Some(Declaration { property, hides_text, is_important: value.contains("important") })
    };
    pairs.iter().filter_map(classify).collect()
}
