//! The demo markets. Times are in hours before now, so a negative time is in the future.

use construe_protocol::framework::shipped::{
    EVENT_BY_DATE, FOOTBALL_MARKET_VALUE, FOOTBALL_STATISTICS, ShippedFramework, WEIGHT_OF_EVIDENCE,
};
use construe_protocol::market::spec::BINARY_SUBJECT;

pub const DAY: i64 = 24;
const DEFAULT_SOURCES: &[&str] = &["https://stats.example", "https://analysis.example", "https://opinion.example"];

pub struct DemoMarket {
    pub question: &'static str,
    pub criteria: &'static str,
    pub topic: &'static str,
    pub framework: ShippedFramework,
    pub sources: &'static [&'static str],
    pub subjects: &'static [&'static str],
    /// The target prices in percent. With two values the outcomes are No and Yes; with more, the subjects.
    pub odds: &'static [u16],
    /// In whole coins.
    pub liquidity: u64,
    pub opened: i64,
    pub closes: i64,
    pub scenario: DemoScenario,
    /// The number of regular rounds that the simulated judges need, if the scenario starts any.
    pub round_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DemoScenario {
    /// No resolution is requested.
    Unresolved,
    /// Research starts when the devnet starts, and takes ten minutes.
    Researching,
    ResearchFails,
    Judged,
    /// An early round starts this many hours ago, and proposes a verdict.
    JudgedEarly(i64),
    /// One judge's first answer is malformed.
    JudgedOnRetry,
    Disputed,
    /// Both researchers report an entry that its page lacks, and nobody has disputed the verdict.
    JudgedOnInventedEntry,
    Finalized,
}

const FOOTBALL: DemoMarket = DemoMarket {
    question: "Is Pedri Barcelona's most valuable player this season?",
    criteria: "Yes if, on the evidence at the close, no listed team-mate is worth more to the club. The framework \
        says what value means. Demo market: its sources and figures are made up.",
    topic: "Football",
    framework: FOOTBALL_STATISTICS,
    sources: DEFAULT_SOURCES,
    subjects: &["Pedri", "Lamine Yamal", "Raphinha"],
    odds: &[36, 64],
    liquidity: 4_000,
    opened: 42 * DAY,
    closes: -45 * DAY,
    scenario: DemoScenario::Unresolved,
    round_count: 1,
};

const GENERAL_TEMPLATE: DemoMarket = DemoMarket {
    criteria: "Each listed candidate faces the same tests, on the evidence at the close. Measured results count for \
        more than reputation. Demo market: its sources and figures are made up.",
    framework: WEIGHT_OF_EVIDENCE,
    liquidity: 1_500,
    ..FOOTBALL
};

const EVENT_TEMPLATE: DemoMarket = DemoMarket {
    criteria: "Yes if it has opened to the public by the close. Demo market: its sources and dates are made up.",
    topic: "Cities",
    framework: EVENT_BY_DATE,
    sources: &["https://stats.example"],
    subjects: &[BINARY_SUBJECT],
    liquidity: 900,
    opened: 12 * DAY,
    closes: -30 * DAY,
    ..FOOTBALL
};

/// In order of opening, which is the order of their ids.
pub const MARKETS: &[DemoMarket] = &[
    FOOTBALL,
    DemoMarket {
        framework: FOOTBALL_MARKET_VALUE,
        sources: &["https://transfers.example", "https://analysis.example", "https://opinion.example"],
        odds: &[62, 38],
        liquidity: 2_500,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Does Rodri matter more to Manchester City than Erling Haaland?",
        subjects: &["Rodri", "Erling Haaland"],
        odds: &[29, 71],
        liquidity: 2_000,
        opened: 41 * DAY,
        closes: 20 * DAY,
        scenario: DemoScenario::Finalized,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Which European city is the best to cycle in?",
        topic: "Cities",
        subjects: &["Utrecht", "Copenhagen", "Amsterdam", "Paris"],
        odds: &[46, 31, 16, 7],
        opened: 39 * DAY,
        closes: 12 * DAY,
        scenario: DemoScenario::Finalized,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Has remote work made software teams more inventive?",
        topic: "Technology",
        subjects: &["Remote teams", "Office teams"],
        odds: &[57, 43],
        opened: 36 * DAY,
        closes: 9 * DAY,
        round_count: 3,
        scenario: DemoScenario::Finalized,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Has the James Webb telescope already changed astronomy more than Hubble did?",
        topic: "Science",
        subjects: &["James Webb", "Hubble"],
        odds: &[53, 47],
        opened: 33 * DAY,
        closes: 5 * DAY + 8,
        round_count: 3,
        scenario: DemoScenario::Judged,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Is Kind of Blue the most influential jazz album?",
        topic: "Culture",
        subjects: &["Kind of Blue", "A Love Supreme", "The Shape of Jazz to Come"],
        odds: &[21, 79],
        liquidity: 800,
        opened: 30 * DAY,
        closes: 20,
        scenario: DemoScenario::Judged,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Is Bukayo Saka more important to Arsenal than Declan Rice?",
        subjects: &["Bukayo Saka", "Declan Rice"],
        odds: &[60, 40],
        liquidity: 3_000,
        opened: 28 * DAY,
        closes: 10,
        scenario: DemoScenario::JudgedOnRetry,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Is PostgreSQL the default choice of database for new services?",
        topic: "Technology",
        subjects: &["PostgreSQL", "SQLite", "DuckDB"],
        odds: &[14, 86],
        opened: 26 * DAY,
        closes: 6,
        scenario: DemoScenario::ResearchFails,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Is Virgil van Dijk more important to Liverpool than Mohamed Salah?",
        subjects: &["Virgil van Dijk", "Mohamed Salah"],
        odds: &[42, 58],
        liquidity: 1_800,
        opened: 24 * DAY,
        closes: 2,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Is Copenhagen a better city to cycle in than Amsterdam?",
        topic: "Cities",
        subjects: &["Copenhagen", "Amsterdam"],
        odds: &[39, 61],
        liquidity: 1_000,
        opened: 22 * DAY,
        closes: 1,
        scenario: DemoScenario::Researching,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Who is Real Madrid's most valuable player this season?",
        criteria: "The listed player who, on the evidence at the close, is worth most to the club. The framework \
            says what value means. Demo market: its sources and figures are made up.",
        subjects: &["Kylian Mbappé", "Jude Bellingham", "Federico Valverde", "Vinícius Júnior"],
        odds: &[48, 24, 17, 11],
        liquidity: 3_000,
        opened: 20 * DAY,
        closes: -60 * DAY,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Which language has the most momentum in systems programming?",
        topic: "Technology",
        subjects: &["Rust", "Go", "C++", "Zig"],
        odds: &[57, 15, 9, 19],
        liquidity: 2_200,
        opened: 17 * DAY,
        closes: -14 * DAY,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Is solar power now the main force in new electricity supply?",
        topic: "Energy",
        subjects: &["Solar", "Wind", "Nuclear"],
        odds: &[18, 82],
        opened: 14 * DAY,
        closes: -3 * DAY,
        ..GENERAL_TEMPLATE
    },
    DemoMarket {
        question: "Is Vinícius Júnior worth more to Real Madrid than Jude Bellingham?",
        subjects: &["Vinícius Júnior", "Jude Bellingham"],
        odds: &[52, 48],
        liquidity: 1_600,
        opened: 13 * DAY,
        closes: 52,
        scenario: DemoScenario::Disputed,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Is Declan Rice more important to his club than Virgil van Dijk?",
        subjects: &["Declan Rice", "Virgil van Dijk"],
        odds: &[45, 55],
        liquidity: 1_200,
        opened: 13 * DAY,
        closes: 38,
        scenario: DemoScenario::Judged,
        round_count: 2,
        ..FOOTBALL
    },
    DemoMarket {
        question: "Will the Skarn Bridge open on time?",
        odds: &[8, 92],
        scenario: DemoScenario::JudgedEarly(4),
        ..EVENT_TEMPLATE
    },
    DemoMarket { question: "Will the Tern Tunnel open on time?", odds: &[66, 34], ..EVENT_TEMPLATE },
    DemoMarket {
        question: "Is Oodi a better public library than Deichman?",
        topic: "Cities",
        subjects: &["Oodi", "Deichman"],
        odds: &[24, 76],
        liquidity: 1_000,
        opened: 11 * DAY,
        closes: 6,
        scenario: DemoScenario::JudgedOnInventedEntry,
        ..GENERAL_TEMPLATE
    },
];
