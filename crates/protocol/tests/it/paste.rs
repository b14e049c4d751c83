//! A market that is pasted with its rules.

use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::market::spec::{
    PasteError, PastedMarket, QuestionKind, clean_line, clean_text, find_mentioned_dates, find_mentioned_sources,
};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

/// 15 January 2027.
const NOW: u32 = 1_800_000_000;
const QUESTION: &str = "Will the Skarn bridge open by June 30?";
const RULES: &str = "This market will resolve to “Yes” if the bridge opens by June 30, 2027, 11:59 PM ET.\n\n\
                     The resolution source is https://roads.example/skarn.";

fn list_dates(text: &str) -> Vec<String> {
    let dates = find_mentioned_dates(text, NOW).into_iter();
    dates.map(|date| [vec![format_iso_time(date.time)], date.assumptions].concat().join(" ")).collect()
}

#[test]
fn every_layout_gives_the_same_question_and_rules() {
    let texts = [
        format!("{QUESTION}\n{RULES}"),
        format!("\u{feff}\n  {QUESTION}  \n\n{RULES}\n\n").replace('\n', "\r\n"),
        format!("{QUESTION}\n{RULES}").replace('\n', "\r").replace(' ', "\u{a0}"),
        format!("{QUESTION} {RULES}"),
        format!("Question: {QUESTION}\nRULES: {RULES}"),
        format!("Title\n{QUESTION}\n\nResolution criteria\n{RULES}\nOutcomes: Yes / No"),
        format!("# {QUESTION}\n\n## Rules\n\n{RULES}"),
        format!("**Question:** {QUESTION}\n**Rules:**\n{RULES}"),
        format!("Will the Skarn bridge\nopen by June 30?\n\n{RULES}"),
        format!("Transport\n{QUESTION}\n$1,204 Vol.\nJun 30, 2027\nRules\n{RULES}\nShow more"),
    ];
    for text in texts {
        let pasted = PastedMarket::parse(&text).unwrap();
        assert_eq!((&pasted.question[..], &pasted.criteria[..]), (QUESTION, RULES), "{text:?}");
        assert_eq!((pasted.kind, pasted.outcomes.len()), (QuestionKind::Event, 0), "{text:?}");
    }
    assert_eq!(PastedMarket::parse(&format!("{QUESTION}\tYes if it opens.")).unwrap().criteria, "Yes if it opens.");
}

#[test]
fn captions_that_are_omitted_are_reported_and_a_subheading_is_kept() {
    let pasted =
        PastedMarket::parse(&format!("Transport\n{QUESTION}\n$1,204 Vol.\nRules\n{RULES}\nShow more")).unwrap();
    assert_eq!(pasted.omitted_lines, ["Transport", "$1,204 Vol.", "Show more"]);
    let title = "Will the Skarn bridge open before the tunnel does";
    assert_eq!(PastedMarket::parse(&format!("Transport\n{title}\nRules\n{RULES}")).unwrap().question, title);
    let rules = format!("{RULES}\nRules\nA footpath does not count.");
    assert_eq!(PastedMarket::parse(&format!("{QUESTION}\n{rules}")).unwrap().criteria, rules);
}

#[test]
fn listed_outcomes_and_the_wording_select_the_kind() {
    for list in ["Outcomes: Ada, Bo, Other", "Options:\n- Ada\n- Bo\n- Other\n", "## Choices\n\n1. Ada\n2) Bo\nOther"] {
        let pasted = PastedMarket::parse(&format!("Next mayor\n{list}\nRules: The certified winner.")).unwrap();
        assert_eq!((&pasted.question[..], &pasted.criteria[..]), ("Next mayor", "The certified winner."));
        assert_eq!((pasted.kind, pasted.outcomes.join("|")), (QuestionKind::Choice, "Ada|Bo|Other".to_owned()));
    }
    for (text, expected) in [
        ("Who will win?\nThe certified winner.", QuestionKind::Choice),
        ("Who will win? [Yes: Ada]\nIf Ada wins.", QuestionKind::Event),
        ("Did rents fall?", QuestionKind::Claim),
    ] {
        assert_eq!(PastedMarket::parse(text).unwrap().kind, expected, "{text}");
    }
}

#[test]
fn text_without_a_question_or_over_the_limit_is_rejected() {
    for text in ["", " \n", RULES, &format!("Rules\n{RULES}")] {
        assert_eq!(PastedMarket::parse(text), Err(PasteError::NoQuestion), "{text}");
    }
    assert_eq!(PastedMarket::parse(&"a".repeat(65_537)), Err(PasteError::TooLong));
}

#[test]
fn links_are_found_among_prose_and_abbreviations_are_not() {
    let text = "See https://a.example/x, the table (https://www.b.example/), [this](https://c.example/y). Per \
                Senate.gov’s list and (League.com/stats), in USD/t.oz, e.g. the U.S. rate.Otherwise write to \
                me@d.com. Again: https://a.example/x.";
    let expected = ["a.example/x", "www.b.example/", "c.example/y", "senate.gov", "league.com/stats"];
    assert_eq!(find_mentioned_sources(text), expected.map(|source| format!("https://{source}")));
}

#[test]
fn a_date_has_its_zone_and_lists_what_it_assumes() {
    for (text, expected) in [
        ("by December 31, 2027, 11:59 PM ET.", "2028-01-01T04:59:00Z"),
        ("by June 30, 2027, 11:59: pm ET", "2027-07-01T03:59:00Z"),
        ("on Mar 13, 2027 at 4pm ET", "2027-03-13T21:00:00Z"),
        ("on March 14, 2027 at noon (ET)", "2027-03-14T16:00:00Z"),
        ("on Nov. 6, 2027 at 12:00 a.m. PT", "2027-11-06T07:00:00Z"),
        ("on November 7, 2027, 12:00 PM PT", "2027-11-07T20:00:00Z"),
        ("at 10 AM EST on Jul 1, 2027", "2027-07-01T15:00:00Z"),
        ("by 3rd May 2027 14:00 UTC+2", "2027-05-03T12:00:00Z"),
        ("by 2027-05-03 14:00 CEST", "2027-05-03T12:00:00Z"),
        ("by May 3, 2027, 23:59 in the ET timezone", "2027-05-04T03:59:00Z ET"),
        ("the meeting of December 8-9, 2027", "2027-12-09T23:59:00Z 23:59 UTC"),
        ("before Jan 1, 2028", "2028-01-01T00:00:00Z 00:00 UTC"),
        ("by January 10?", "2028-01-10T23:59:00Z 2028 23:59 UTC"),
        ("by June 30? Yes if by June 30, 2027, 11:59 PM ET, as of June 30, 2027.", "2027-07-01T03:59:00Z"),
    ] {
        assert_eq!(list_dates(text), [expected], "{text}");
    }
}

#[test]
fn an_impossible_or_ambiguous_date_is_not_offered() {
    for text in ["by November 31, 2027", "by 03/05/2027", "by May 3, 2027, 5 PM IST", "in May 2027", "5 may qualify"] {
        assert_eq!(list_dates(text), [""; 0], "{text}");
    }
}

#[test]
fn no_word_of_random_text_is_lost_except_labels() {
    let pieces = [
        "Will",
        "é語",
        "?",
        "? ",
        "\n",
        "\n\n",
        " ",
        " ",
        " ",
        ":",
        "Rules",
        "Outcomes:",
        "May 3",
        "2027",
        "11:59",
        "PM",
        "ET",
        "UTC+",
        "on",
        "-",
        "#",
        "*",
        "https://",
        "a.com",
        "(",
        "]",
        ",",
        "\t",
        " marker ",
    ];
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..3_000 {
        let text: String = (0..rng.random_range(1..30)).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
        find_mentioned_dates(&text, NOW);
        find_mentioned_sources(&text);
        if let Ok(PastedMarket { question, criteria, outcomes, omitted_lines, .. }) = PastedMarket::parse(&text) {
            let kept = [question, criteria, outcomes.join(" "), omitted_lines.join(" ")].join(" ");
            assert_eq!(kept.matches("marker").count(), text.matches("marker").count(), "{text:?}");
        }
    }
}

#[test]
#[ignore = "reads CONSTRUE_FIXTURES"]
fn real_markets_keep_their_wording_and_offer_their_links() {
    let directory = std::env::var("CONSTRUE_FIXTURES").expect("CONSTRUE_FIXTURES names the fixtures' directory");
    let markets: Vec<Value> =
        serde_json::from_slice(&std::fs::read(format!("{directory}/real-markets/markets.json")).unwrap()).unwrap();
    let (mut dated_count, mut matching_count, mut linked_count) = (0, 0, 0);
    for market in &markets {
        let [question, rules, close] = ["question", "rules", "scheduledClose"].map(|key| market[key].as_str().unwrap());
        let expected_rules = clean_text(rules).lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        for text in [
            format!("{question}\n\n{rules}"),
            format!("Politics\n{question}\n$12,345 Vol.\nRules\n{rules}\nShow more").replace('\n', "\r\n"),
        ] {
            let pasted = PastedMarket::parse(&text).unwrap();
            assert_eq!((pasted.question, &pasted.criteria), (clean_line(question), &expected_rules));
            assert_ne!(pasted.kind, QuestionKind::Choice, "{question}");
        }
        let sources = find_mentioned_sources(rules);
        for url in rules.split("://").skip(1) {
            let host = url.split(|character: char| !character.is_alphanumeric() && !".-".contains(character)).next();
            let host = host.unwrap().trim_matches('.').trim_start_matches("www.").to_lowercase();
            assert!(sources.iter().any(|source| source.contains(&host)), "{host} is not in {sources:?}");
        }
        let close = close.parse::<jiff::Timestamp>().unwrap().as_second() as u32;
        let dates = find_mentioned_dates(&format!("{question}\n{rules}"), close - 30 * 86_400);
        linked_count += usize::from(!sources.is_empty());
        dated_count += usize::from(!dates.is_empty());
        matching_count += usize::from(dates.iter().any(|date| date.time.abs_diff(close) < 2 * 86_400));
    }
    println!(
        "{} markets: {linked_count} offer a link, {dated_count} a date, {matching_count} their close",
        markets.len()
    );
}
