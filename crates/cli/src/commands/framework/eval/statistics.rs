//! Proportions, their confidence intervals, and a paired significance test.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

/// The 97.5th percentile of the standard normal distribution.
const Z_95: f64 = 1.959_964;

/// A proportion that keeps its denominator, because the sets are small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ratio {
    pub hits: usize,
    #[serde(rename = "of")]
    pub total: usize,
}

/// A proportion with its 95% Wilson interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    #[serde(flatten)]
    pub ratio: Ratio,
    pub interval: Option<[f64; 2]>,
}

impl Ratio {
    pub fn to_fraction(self) -> Option<f64> {
        (self.total > 0).then(|| self.hits as f64 / self.total as f64)
    }
}

impl FromIterator<bool> for Ratio {
    fn from_iter<T: IntoIterator<Item = bool>>(tests: T) -> Self {
        tests
            .into_iter()
            .fold(Self::default(), |Self { hits, total }, hit| Self { hits: hits + usize::from(hit), total: total + 1 })
    }
}

/// Collects pairs of a case index and a result. Repeats of one case are not independent, so the interval's sample size
/// is the number of distinct cases.
impl FromIterator<(usize, bool)> for Estimate {
    fn from_iter<T: IntoIterator<Item = (usize, bool)>>(tests: T) -> Self {
        let (case_indexes, results): (BTreeSet<usize>, Vec<bool>) = tests.into_iter().unzip();
        let ratio: Ratio = results.into_iter().collect();
        Self {
            ratio,
            interval: ratio.to_fraction().map(|fraction| compute_wilson_interval(fraction, case_indexes.len())),
        }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_fraction() {
            None => formatter.write_str("not measured"),
            Some(fraction) => write!(formatter, "{} of {} ({})", self.hits, self.total, format_percent(fraction)),
        }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.ratio)?;
        self.interval.map_or(Ok(()), |[low, high]| write!(formatter, " [{:.1}, {:.1}]", low * 100.0, high * 100.0))
    }
}

pub fn format_percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1_000.0).round() / 10.0)
}

fn compute_wilson_interval(fraction: f64, sample_size: usize) -> [f64; 2] {
    let weight = Z_95 * Z_95 / sample_size as f64;
    let radius = (weight * fraction * (1.0 - fraction) + weight * weight / 4.0).sqrt();
    [-radius, radius].map(|offset| ((fraction + weight / 2.0 + offset) / (1.0 + weight)).clamp(0.0, 1.0))
}

/// Returns the two-sided p-value of McNemar's exact test, from the numbers of cases that only one side got right.
pub fn compute_mcnemar_p_value(first_count: usize, second_count: usize) -> f64 {
    let total = (first_count + second_count) as f64;
    // Logarithms, because 2^-total underflows above 1,074 cases.
    let mut log_probability = -total * std::f64::consts::LN_2;
    let mut tail = 0.0;
    for count in 0..=first_count.min(second_count) {
        tail += log_probability.exp();
        log_probability += ((total - count as f64) / (count + 1) as f64).ln();
    }
    (2.0 * tail).min(1.0)
}

pub fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_known_values_and_repeats_do_not_narrow_it() {
        let estimate = |hits: usize, total: usize, repeats: usize| {
            (0..total * repeats).map(|index| (index % total, index % total < hits)).collect::<Estimate>()
        };
        assert_eq!(estimate(81, 263, 1).to_string(), "81 of 263 (30.8%) [25.5, 36.6]");
        assert_eq!(estimate(0, 20, 1).to_string(), "0 of 20 (0%) [0.0, 16.1]");
        assert_eq!(estimate(0, 20, 3).to_string(), "0 of 60 (0%) [0.0, 16.1]");
        assert_eq!(estimate(0, 0, 1).to_string(), "not measured");
    }

    #[test]
    fn the_p_value_is_twice_the_binomial_tail() {
        for (first_count, second_count, expected) in
            [(0, 0, 1.0), (5, 0, 2.0 / 32.0), (1, 9, 22.0 / 1_024.0), (900, 900, 1.0)]
        {
            assert!((compute_mcnemar_p_value(first_count, second_count) - expected).abs() < 1e-9);
        }
    }
}
