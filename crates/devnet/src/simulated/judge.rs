//! Picks the subject with the highest index in the strongest tier of evidence.

use std::cmp::Reverse;

use super::reading::{find_mention, is_same_name};

pub const LABEL: &str = "Simulated judge (plain rules, no model).";
/// What a subject with no rival is measured against.
const THRESHOLD_INDEX: u32 = 75;

/// A line of the dossier.
pub struct Evidence<'a> {
    pub id: &'a str,
    pub tier: u8,
    pub subject: &'a str,
    pub text: &'a str,
}

impl<'a> Evidence<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let [id, tier, subject, _source, text] = line.splitn(5, " | ").collect::<Vec<_>>()[..] else { return None };
        // The page's date may follow the tier, after a comma.
        Some(Self { id, tier: tier.strip_prefix("tier ")?.split(',').next()?.parse().ok()?, subject, text })
    }

    pub fn quote(&self) -> &'a str {
        self.text.split(". Index ").next().unwrap_or_default()
    }
}

/// The N of "Index N/100".
pub fn parse_index(text: &str) -> Option<u32> {
    text.split_once("Index ")?.1.split_once("/100")?.0.parse().ok()
}

pub struct Decision<'a> {
    pub outcome: usize,
    pub margin: u32,
    pub cited: Vec<&'a Evidence<'a>>,
    pub reason: String,
}

impl Decision<'_> {
    pub fn confidence_bps(&self) -> u32 {
        (5_000 + 400 * self.margin).min(9_500)
    }
}

/// The labels of a market's outcomes in the order of their numbers, without the one for unresolvable.
pub fn parse_labels(outcomes: &[String]) -> Vec<&str> {
    let lines = outcomes.iter().filter_map(|line| line.split_once(": "));
    let mut numbered: Vec<_> = lines.filter_map(|(number, label)| Some((number.parse::<u8>().ok()?, label))).collect();
    numbered.sort_unstable();
    numbered.pop();
    numbered.into_iter().map(|(_, label)| label).collect()
}

/// `None` if the evidence has no figures on what the question asks.
pub fn decide<'a>(
    question: &str,
    labels: &[&str],
    subjects: &[String],
    evidence: &'a [Evidence<'a>],
) -> Option<Decision<'a>> {
    match labels {
        ["No", "Yes"] => decide_binary(question, subjects, &rank_evidence(evidence)),
        labels => select_best_label(labels, &rank_evidence(evidence)),
    }
}

type Ranked<'a> = (u32, &'a Evidence<'a>);

/// The entries of the strongest tier that has figures, highest index first.
fn rank_evidence<'a>(evidence: &'a [Evidence<'a>]) -> Vec<Ranked<'a>> {
    let mut ranking: Vec<_> = evidence.iter().filter_map(|entry| Some((parse_index(entry.text)?, entry))).collect();
    let strongest = ranking.iter().map(|(_, entry)| entry.tier).min();
    ranking.retain(|(_, entry)| Some(entry.tier) == strongest);
    ranking.sort_by_key(|(index, _)| Reverse(*index));
    ranking
}

/// Yes if the subject that the question names first is ahead of all others.
fn decide_binary<'a>(question: &str, subjects: &[String], ranking: &[Ranked<'a>]) -> Option<Decision<'a>> {
    let asked = subjects.iter().min_by_key(|subject| find_mention(question, subject).unwrap_or(usize::MAX))?;
    let own = ranking.iter().find(|(_, entry)| entry.subject == asked)?;
    let (ahead, decision) = compare_with_rival(*own, ranking);
    Some(Decision { outcome: ahead.into(), ..decision })
}

fn select_best_label<'a>(labels: &[&str], ranking: &[Ranked<'a>]) -> Option<Decision<'a>> {
    let outcome_of = |entry: &Evidence| labels.iter().position(|label| is_same_name(label, entry.subject));
    let candidates: Vec<_> = ranking.iter().copied().filter(|(_, entry)| outcome_of(entry).is_some()).collect();
    let best = *candidates.first()?;
    Some(Decision { outcome: outcome_of(best.1)?, ..compare_with_rival(best, &candidates).1 })
}

/// Whether a subject is ahead of its best rival, and the grounds for saying so.
fn compare_with_rival<'a>((index, entry): Ranked<'a>, ranking: &[Ranked<'a>]) -> (bool, Decision<'a>) {
    let rival = ranking.iter().find(|(_, other)| other.subject != entry.subject);
    let (bar, against) = match rival {
        Some((bar, rival)) => (*bar, format!("{bar} for {}, the strongest rival", rival.subject)),
        None => (THRESHOLD_INDEX, format!("a pass mark of {THRESHOLD_INDEX}")),
    };
    let reason =
        format!("On tier {} evidence, {} has an index of {index}, against {against}.", entry.tier, entry.subject);
    let cited = [entry].into_iter().chain(rival.map(|(_, rival)| *rival)).collect();
    (index > bar, Decision { outcome: 0, margin: index.abs_diff(bar), cited, reason })
}
