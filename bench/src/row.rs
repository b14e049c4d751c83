//! One measurement. Lower is better.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub unit: String,
    pub ours: f64,
    /// `None` if no peer has an equivalent operation.
    pub peer: Option<f64>,
}

impl Row {
    pub fn without_peer(name: String, unit: &str, ours: f64) -> Self {
        Self { name, unit: unit.to_owned(), ours, peer: None }
    }
}

pub fn compute_median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn print_table(rows: &[Row]) {
    println!("\n{:<32} {:>12} {:>12} {:>9}  unit", "name", "ours", "peer", "peer/ours");
    for Row { name, unit, ours, peer } in rows {
        let (peer, ratio) = peer.map(|peer| (format_value(peer), format!("{:.2}", peer / ours))).unwrap_or_default();
        println!("{name:<32} {:>12} {peer:>12} {ratio:>9}  {unit}", format_value(*ours));
    }
}

fn format_value(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0))
}
