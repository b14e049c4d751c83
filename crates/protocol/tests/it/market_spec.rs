//! The JSON for a new market.

use construe_protocol::deployment::Backend;
use construe_protocol::framework::shipped::EVENT_BY_DATE;
use construe_protocol::judging::prompt::{PartSizes, TermsField};
use construe_protocol::market::spec::{
    DeploymentLimits, MarketSpec, SpecField, count_remaining_characters, join_names, match_outcomes, parse_percent,
    split_names, split_odds, split_outcomes,
};
use construe_protocol::terms::Schedule;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const NOW: u64 = 1_800_000_000;
const LIMITS: DeploymentLimits =
    DeploymentLimits { backend: Backend::Ritual, models: &[], decimals: 2, min_liquidity: 1_000, bounty: 50, now: NOW };

fn parse_spec(changes: Value) -> serde_json::Result<MarketSpec> {
    let mut spec = json!({
        "question": "Is Pedri Barcelona's most valuable player?",
        "frameworkId": "11".repeat(32),
        "sourceAllowlist": ["https://stats.example"],
        "dossierSubjects": ["Pedri"],
        "resolutionTime": NOW + 3_600,
        "liquidity": 100,
    });
    spec.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(spec)
}

#[test]
fn a_short_spec_opens_a_binary_market_at_even_odds() {
    let validated = parse_spec(json!({})).unwrap().validate(Some(PartSizes::default()), &LIMITS).unwrap();
    assert_eq!((&validated.terms.outcomes[1][..], &validated.odds_bps[..]), ("Yes", &[5_000, 5_000][..]));
    assert_eq!((validated.get_bond(), validated.get_total_cost(), validated.get_max_loss()), (1_000, 11_050, 10_050));
}

#[test]
fn each_error_names_its_field() {
    let cases = [
        (json!({"question": ""}), SpecField::Text(TermsField::Question)),
        (json!({"question": "a".repeat(7_000), "criteria": "Short."}), SpecField::Text(TermsField::Question)),
        (json!({"criteria": "a".repeat(7_000)}), SpecField::Text(TermsField::Criteria)),
        (json!({"outcomes": ["A"], "oddsBps": [6_000]}), SpecField::Text(TermsField::Outcomes)),
        (json!({"outcomes": ["A", "é".repeat(33)], "dossierSubjects": []}), SpecField::Text(TermsField::Outcomes)),
        (json!({"outcomes": []}), SpecField::Text(TermsField::Outcomes)),
        (json!({"outcomes": ["A", "A"], "dossierSubjects": []}), SpecField::Text(TermsField::Outcomes)),
        (json!({"sourceAllowlist": ["@unknown"]}), SpecField::Text(TermsField::SourceAllowlist)),
        (json!({"sourceAllowlist": ["a.example", "Reuters"]}), SpecField::Text(TermsField::SourceAllowlist)),
        (json!({"model": "other"}), SpecField::Text(TermsField::Model)),
        (json!({"resolutionTime": NOW + 3_599}), SpecField::ResolutionTime),
        (json!({"researchDelay": "59 min"}), SpecField::ResearchDelay),
        (json!({"researchDelay": "2 weeks 1 s"}), SpecField::ResearchDelay),
        (json!({"poolClosesAt": NOW}), SpecField::PoolClosesAt),
        (json!({"poolClosesAt": NOW + 3_601}), SpecField::PoolClosesAt),
        (json!({"disputeWindow": 7_199}), SpecField::DisputeWindow),
        (json!({"cliType": 0}), SpecField::CliType),
        (json!({"maxTurns": 9}), SpecField::MaxTurns),
        (json!({"maxTokens": 32_769}), SpecField::MaxTokens),
        (json!({"feeBps": 501}), SpecField::Fee),
        (json!({"oddsBps": [10_000]}), SpecField::Odds),
        (json!({"oddsBps": [99, 9_901]}), SpecField::Odds),
        (json!({"oddsBps": [64, 36]}), SpecField::Odds),
        (json!({"liquidity": "9.99"}), SpecField::Liquidity),
        (json!({"liquidity": "1,000"}), SpecField::Liquidity),
        (json!({"liquidity": "9".repeat(60)}), SpecField::Liquidity),
    ];
    for (change, field) in cases {
        let errors = parse_spec(change.clone()).unwrap().validate(Some(PartSizes::default()), &LIMITS).unwrap_err();
        assert_eq!(errors.iter().map(|error| error.get_field()).collect::<Vec<_>>(), [field], "{change}");
    }
    assert_eq!(
        parse_spec(json!({})).unwrap().validate(None, &LIMITS).unwrap_err()[0].get_field(),
        SpecField::Framework
    );
}

#[test]
fn an_operator_runs_only_the_models_that_it_lists() {
    let limits = DeploymentLimits { backend: Backend::Operator, models: &["local".to_owned()], ..LIMITS };
    let check = |change| parse_spec(change).unwrap().validate(Some(PartSizes::default()), &limits);
    assert!(check(json!({"model": "local", "cliType": 0})).is_ok());
    assert_eq!(check(json!({})).unwrap().terms.model, "local");
    let errors = check(json!({"model": "other"})).unwrap_err();
    assert_eq!(errors[0].to_string(), "Name a model that this deployment runs: local.");
}

#[test]
fn every_time_format_parses_to_the_same_instant() {
    let forms = [
        "2027-05-03T14:00:00Z",
        "2027-05-03T14:00:00.000Z",
        " 2027-05-03 14:00z ",
        "2027-05-03T16:00+02:00",
        "2027-05-03 10:30:00 -0330",
        "2027-05-04T02:00+12:00",
        "1809352800",
        "1809352800.75",
        "１８０９３５２８００",
        "2027-05-03T14:00:00.999Z",
        "2027-05-03T14:00:00.123456+00:00",
        "2027-05-03T16:00:00,5+02",
        "2027-05-03T16:00:00+02:00[Europe/Paris]",
        "20270503T140000Z",
        "２０２７－０５－０３Ｔ２３：００＋０９：００",
        "2027-05-03T10:00\u{2212}04:00",
        "2027-05-03 14:00 UTC",
        "2027-05-03T14:00:00 UTC",
        "2027-05-03 14:00:00 +0000 UTC",
        "2027/5/3 9:00 GMT-5",
        "2027.05.03 19:30 UTC+5:30",
        "Mon, 03 May 2027 14:00:00 GMT",
        "Mon May 03 2027 16:00:00 GMT+0200 (Central European Summer Time)",
        "Mon May  3 14:00:00 UTC 2027",
        "May 3rd, 2027 at 2:00\u{202f}p.m. UTC",
        "4 May 2027, 12:00AM +10:00",
    ];
    for form in forms {
        assert_eq!(parse_spec(json!({"resolutionTime": form})).unwrap().resolution_time, 1_809_352_800, "{form}");
    }
}

#[test]
fn ambiguous_or_invalid_values_are_rejected() {
    let cases = [
        (json!({"resolutionTime": "2027-05-03T14:00"}), "time zone"),
        (json!({"resolutionTime": "2027-05-03"}), "time zone"),
        (json!({"resolutionTime": "03/05/2027 14:00Z"}), "time zone"),
        (json!({"resolutionTime": "2027-02-30T14:00Z"}), "time zone"),
        (json!({"resolutionTime": 1_809_352_800_000_u64}), "not milliseconds"),
        (json!({"resolutionTime": "03/05/27 14:00Z"}), "time zone"),
        (json!({"resolutionTime": "May 3, 2027, 11:59 PM ET"}), "not \"May 3, 2027, 11:59 PM ET\""),
        (json!({"resolutionTime": "May 3, 2027 14:00"}), "time zone"),
        (json!({"resolutionTime": "May 3, 2027 14:00 PM UTC"}), "time zone"),
        (json!({"resolutionTime": "Tue, 03 May 2027 14:00:00 GMT"}), "time zone"),
        (json!({"resolutionTime": "20270503"}), "Unix seconds"),
        (json!({"poolClosesAt": "2027-05-03"}), "poolClosesAt must be"),
        (json!({"researchDelay": "1 month"}), "researchDelay must be"),
        (json!({"earlyResolution": "maybe"}), "earlyResolution must be true or false"),
        (json!({"feeBps": 0.5}), "feeBps must be a whole number of basis points, where 100 is 1%, not 0.5"),
        (json!({"feeBps": "1%"}), "feeBps must be"),
        (json!({"oddsBps": [0.3, 0.7]}), "oddsBps must be"),
        (json!({"maxTurns": 70_000}), "maxTurns must be"),
        (json!({"question": 5}), "question must be a string"),
        (json!({"feeBPS": 0}), "unknown field `feeBPS`"),
        (json!({"liquidity": 0.1}), "a string such as"),
        (json!({"frameworkId": "0x11"}), "64 hex digits"),
        (json!({"format": 2}), "not format 2"),
    ];
    for (change, cause) in cases {
        let message = parse_spec(change).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn serialization_round_trips() {
    let mut rng = StdRng::seed_from_u64(5);
    for resolution_time in (0..200).map(|_| rng.random()).chain([0, u32::MAX]) {
        let spec = MarketSpec { resolution_time, ..parse_spec(json!({"oddsBps": [1, 2]})).unwrap() };
        assert_eq!(serde_json::from_str::<MarketSpec>(&serde_json::to_string(&spec).unwrap()).unwrap(), spec);
    }
}

#[test]
fn pasted_values_give_the_same_market_as_clean_ones() {
    let validate = |changes| parse_spec(changes).unwrap().validate(Some(PartSizes::default()), &LIMITS).unwrap();
    let pasted = validate(json!({
        "question": "\u{feff} Is Pedri\u{a0}fit\r\nby May? ",
        "criteria": "\r\nYes if\the plays.\u{200b}\r\n\r\nOtherwise No.\rTies:\u{2028}No.\u{3000}",
        "topic": null,
        "outcomes": [" No", "Yes\u{a0}"],
        "sourceAllowlist": "Stats.Example, www.stats.example/",
        "dossierSubjects": "Raphinha, Pedri",
        "feeBps": "２５",
        "oddsBps": [3_000.0, "7000"],
        "liquidity": "２５０",
    }));
    let clean = validate(json!({
        "question": "Is Pedri fit by May?",
        "criteria": "Yes if he plays.\n\nOtherwise No.\nTies:\nNo.",
        "dossierSubjects": ["Raphinha", "Pedri"],
        "feeBps": 25,
        "oddsBps": [3_000, 7_000],
        "liquidity": 250,
    }));
    assert_eq!(pasted, clean);
    assert_eq!(clean.terms.criteria, "Yes if he plays.\n\nOtherwise No.\nTies:\nNo.");
}

#[test]
fn subjects_default_to_the_outcomes_or_to_one_subject() {
    let get_subjects = |outcomes: Value, subjects: Value| {
        let spec = parse_spec(json!({"outcomes": outcomes, "dossierSubjects": subjects})).unwrap();
        spec.validate(Some(PartSizes::default()), &LIMITS).unwrap().terms.dossier_subjects
    };
    assert_eq!(get_subjects(json!(["No", "Yes"]), json!([])), ["The question"]);
    assert_eq!(get_subjects(json!(["NO", "yes"]), json!([" "])), ["The question"]);
    assert_eq!(get_subjects(json!(["Paris, Texas", "A|B"]), Value::Null), ["Paris, Texas", "A/B"]);
    assert_eq!(get_subjects(json!(["No", "Yes"]), json!(["Paris, Texas"])), ["Paris, Texas"]);
}

#[test]
fn names_split_at_separators_outside_quotes_numbers_and_suffixes() {
    let cases: [(&str, &[&str]); 6] = [
        ("Raphinha, Pedri", &["Raphinha", "Pedri"]),
        ("Raphinha;Pedri,\r\n\nGavi\tOlmo", &["Raphinha", "Pedri", "Gavi", "Olmo"]),
        ("東京、大阪，京都", &["東京", "大阪", "京都"]),
        (
            "Tesla, Inc., Washington, D.C., Over 1,000, 2026,2027",
            &["Tesla, Inc.", "Washington, D.C.", "Over 1,000", "2026", "2027"],
        ),
        ("\"Paris, Texas\", “Rome, Ohio”", &["Paris, Texas", "Rome, Ohio"]),
        ("\"Magic\" Johnson, Bird", &["\"Magic\" Johnson", "Bird"]),
    ];
    for (text, expected) in cases {
        assert_eq!(split_names(text), expected, "{text}");
    }
    assert_eq!(split_outcomes("Spain, France"), ["Spain", "France"]);
    assert_eq!(split_outcomes("May 3, 2027\nLater"), ["May 3, 2027", "Later"]);
}

#[test]
fn joined_names_split_back() {
    let mut rng = StdRng::seed_from_u64(6);
    let fragments = ["a", "Inc.", ",", ", ", ";", "\"", "“", "”", "100", "、"];
    for _ in 0..3_000 {
        let mut generate_name =
            || (0..4).map(|_| fragments[rng.random_range(0..10)]).collect::<String>().trim().to_owned();
        let names = [generate_name(), generate_name()];
        assert_eq!(split_names(&join_names(&names)), names);
    }
}

#[test]
fn percentages_parse_to_basis_points() {
    for (text, bps) in [("20,5", 2_050), (" 0.25 % ", 25), ("６２．５％", 6_250), ("100", 10_000), ("0", 0)] {
        assert_eq!(parse_percent(text), Ok(bps), "{text}");
    }
    for text in ["", "70.125", "0.001", "100.01", "700", "-1", "half"] {
        assert_eq!(parse_percent(text).unwrap_err().0, text);
    }
}

#[test]
fn blank_odds_split_the_remainder() {
    assert_eq!(split_odds(&[Some(4_999), None, None]), [4_999, 2_501, 2_500]);
    assert_eq!(split_odds(&[Some(7_000), Some(6_000), None]), [7_000, 6_000, 0]);
    assert!(split_odds(&[None, None]).is_empty());
    let mut rng = StdRng::seed_from_u64(7);
    for _ in 0..1_000 {
        let mut typed = vec![Some(100), None];
        typed.extend((0..rng.random_range(0..30)).map(|_| rng.random_bool(0.5).then(|| rng.random_range(100..300))));
        let odds = split_odds(&typed);
        assert_eq!(odds.iter().sum::<u16>(), 10_000);
        assert!(typed.iter().zip(odds).all(|(typed, bps)| typed.is_none_or(|typed| typed == bps)));
    }
}

#[test]
fn outcomes_match_across_renames_insertions_and_reordering() {
    let cases: [(&str, &[Option<usize>]); 7] = [
        ("Olmo, Pedri, Gavi", &[Some(2), Some(0), Some(1)]),
        ("Pedri, Yamal, Olmo", &[Some(0), Some(1), Some(2)]),
        ("A, B, C", &[Some(0), Some(1), Some(2)]),
        ("Other, Dani Olmo, pedri", &[None, Some(2), Some(0)]),
        ("Gavi, Olmo, Yamal", &[Some(1), Some(2), None]),
        ("Pedri, Yamal, Torres, Olmo", &[Some(0), None, None, Some(2)]),
        ("Pedri, Pedri, Olmo", &[Some(0), Some(1), Some(2)]),
    ];
    for (new, expected) in cases {
        assert_eq!(match_outcomes(&split_names("Pedri, Gavi, Olmo"), &split_names(new)), expected, "{new}");
    }
}

#[test]
fn the_character_count_matches_the_limit_in_every_script() {
    let framework = PartSizes { investigator: 2_000, schema: 1_000, judge: 2_000 };
    for character in ["a", "é", "語", "<"] {
        let build_spec = |count: i64| {
            parse_spec(json!({"question": character, "criteria": character.repeat(count as usize)})).unwrap()
        };
        let limit = 100 + count_remaining_characters(&build_spec(100).terms(), framework, &LIMITS.backend.budgets());
        assert!(build_spec(limit).validate(Some(framework), &LIMITS).is_ok(), "{character}");
        let errors = build_spec(limit + 25).validate(Some(framework), &LIMITS).unwrap_err();
        let messages: Vec<String> = errors.iter().map(ToString::to_string).collect();
        assert_eq!(messages, ["The text is 25 characters too long. Shorten the rules."], "{character}");
    }
}

#[test]
fn invisible_characters_are_removed_and_required_joiners_kept() {
    let spec = parse_spec(json!({"criteria": "\u{202a}Yes\u{202c} if\u{2060}\u{e0041} 👩\u{200d}🚀 lands. \u{200b}"}));
    let terms = spec.unwrap().validate(Some(PartSizes::default()), &LIMITS).unwrap().terms;
    assert_eq!(terms.criteria, "Yes if 👩\u{200d}🚀 lands.");
}

#[test]
fn the_schedule_has_defaults_and_survives_a_copy() {
    let get_schedule = |overrides| parse_spec(overrides).unwrap().to_deployment_terms(&LIMITS).schedule.unwrap();
    let defaults = Schedule { research_delay: 86_400, pool_closes_at: NOW as u32 + 3_240, early_resolution: false };
    assert_eq!(get_schedule(json!({})), defaults);
    assert_eq!(get_schedule(json!({"researchDelay": null, "poolClosesAt": "", "earlyResolution": null})), defaults);
    assert!(get_schedule(json!({"frameworkId": EVENT_BY_DATE.id})).early_resolution);
    assert!(!get_schedule(json!({"frameworkId": EVENT_BY_DATE.id, "earlyResolution": " No "})).early_resolution);

    let typed =
        json!({"researchDelay": "36 Hours", "poolClosesAt": "May 3, 2027 2:00 PM UTC", "earlyResolution": true});
    let terms = parse_spec(typed).unwrap().terms();
    let expected = Schedule { research_delay: 129_600, pool_closes_at: 1_809_352_800, early_resolution: true };
    assert_eq!(terms.schedule, Some(expected));
    let exported = serde_json::to_string(&MarketSpec::from(terms.clone())).unwrap();
    assert_eq!(serde_json::from_str::<MarketSpec>(&exported).unwrap().terms(), terms);
}
