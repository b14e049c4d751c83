//! Counters and gauges in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};
use tracing::Level;

/// Bounds the number of series. Older jobs remain in the totals and in the log.
const MAX_LISTED_JOBS: usize = 500;
/// Each value of the `event` field that is counted, with its metric's name and description.
const COUNTED_EVENTS: [(&str, &str, &str); 7] = [
    ("job_answered", "jobs_answered_total", "Jobs whose answer was mined"),
    ("job_failed", "jobs_failed_total", "Jobs that failed on chain"),
    ("job_delayed", "job_retries_total", "Attempts at a job that an error ended"),
    ("transaction", "transactions_total", "Transactions that were mined"),
    ("fee_raise", "fee_raises_total", "Replacements of a stuck transaction"),
    ("disk_error", "disk_errors_total", "State files that could not be written"),
    ("warning", "warnings_total", "Warnings and errors in the log"),
];
/// The fields that are added up, in all and for each job.
const COST_FIELDS: [(&str, &str); 4] = [
    ("prompt_tokens", "Prompt tokens, as the model server counted them"),
    ("completion_tokens", "Completion tokens, as the model server counted them"),
    ("gas_used", "Gas of mined transactions"),
    ("fee_wei", "Fees of mined transactions, in wei"),
];
/// The fields whose latest value is exported.
const GAUGE_FIELDS: [(&str, &str); 2] =
    [("open_jobs", "Jobs that wait for this executor"), ("remaining_budget_wei", "What is left of --budget, in wei")];

static METRICS: LazyLock<Mutex<Metrics>> = LazyLock::new(Mutex::default);

type Costs = [u128; COST_FIELDS.len()];

#[derive(Default)]
pub struct Metrics {
    event_counts: [u64; COUNTED_EVENTS.len()],
    total_costs: Costs,
    /// The market and costs of each job, by job id.
    jobs: BTreeMap<u64, (Option<u64>, Costs)>,
    gauges: [Option<f64>; GAUGE_FIELDS.len()],
    /// When the chain was last read in full, since the Unix epoch.
    last_poll_time: Option<Duration>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HealthError {
    #[error("no poll of the chain has completed yet")]
    Starting,
    #[error("the last complete poll of the chain was {0} s ago")]
    Stalled(u64),
}

pub fn lock_metrics() -> MutexGuard<'static, Metrics> {
    METRICS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Metrics {
    /// Counts an event. If it ends a job, that job's costs are added to `fields`.
    pub fn record_event(&mut self, fields: &mut Map<String, Value>, level: Level, time: Duration) {
        let name = fields.get("event").and_then(Value::as_str).unwrap_or_default().to_owned();
        let get_number = |field: &str| fields.get(field).and_then(Value::as_u64);
        for ((counted, ..), count) in COUNTED_EVENTS.iter().zip(&mut self.event_counts) {
            *count += u64::from(*counted == name || (*counted == "warning" && level <= Level::WARN));
        }
        for ((field, _), gauge) in GAUGE_FIELDS.iter().zip(&mut self.gauges) {
            *gauge = fields.get(*field).and_then(Value::as_f64).or(*gauge);
        }
        if name == "poll" {
            self.last_poll_time = Some(time);
        }
        let costs = COST_FIELDS.map(|(field, _)| get_number(field).unwrap_or(0));
        let add_costs = |sums: &mut Costs| sums.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += u128::from(cost));
        add_costs(&mut self.total_costs);

        let Some(job_id) = get_number("job") else { return };
        let (market_id, job_costs) = self.jobs.entry(job_id).or_default();
        *market_id = get_number("market").or(*market_id);
        add_costs(job_costs);
        if matches!(name.as_str(), "job_answered" | "job_failed") {
            let to_member =
                |((field, _), cost): (&(&str, _), u128)| (field.to_string(), u64::try_from(cost).ok().into());
            fields.extend(COST_FIELDS.iter().zip(*job_costs).map(to_member));
        }
        if self.jobs.len() > MAX_LISTED_JOBS {
            self.jobs.pop_first();
        }
    }

    pub fn check_health(&self, time: Duration, max_poll_age: Duration) -> Result<(), HealthError> {
        let age = time.saturating_sub(self.last_poll_time.ok_or(HealthError::Starting)?);
        if age <= max_poll_age { Ok(()) } else { Err(HealthError::Stalled(age.as_secs())) }
    }
}

impl Display for Metrics {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let poll_time = self.last_poll_time.unwrap_or_default().as_secs();
        write_metric(out, "last_poll_timestamp_seconds", "When the chain was last read in full", [("", poll_time)])?;
        for ((_, name, help), count) in COUNTED_EVENTS.iter().zip(self.event_counts) {
            write_metric(out, name, help, [("", count)])?;
        }
        for ((name, help), value) in GAUGE_FIELDS.iter().zip(self.gauges) {
            write_metric(out, name, help, value.map(|value| ("", value)))?;
        }
        for (index, (name, help)) in COST_FIELDS.iter().enumerate() {
            write_metric(out, &format!("{name}_total"), help, [("", self.total_costs[index])])?;
            let samples = self.jobs.iter().map(|(job_id, (market_id, costs))| {
                let market = market_id.map(|id| id.to_string()).unwrap_or_default();
                (format!(r#"{{job_id="{job_id}",market="{market}"}}"#), costs[index])
            });
            write_metric(out, &format!("job_{name}"), &format!("{help}, for each recent job"), samples)?;
        }
        Ok(())
    }
}

/// Each of `samples` is a label set, including its braces, and a value.
fn write_metric(
    out: &mut Formatter<'_>,
    name: &str,
    help: &str,
    samples: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> fmt::Result {
    let metric_type = if name.ends_with("_total") { "counter" } else { "gauge" };
    writeln!(out, "# HELP construe_{name} {help}.\n# TYPE construe_{name} {metric_type}")?;
    samples.into_iter().try_for_each(|(labels, value)| writeln!(out, "construe_{name}{labels} {value}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn record(metrics: &mut Metrics, mut fields: Value) -> Value {
        metrics.record_event(fields.as_object_mut().unwrap(), Level::INFO, Duration::from_secs(1_000));
        fields
    }

    #[test]
    fn health_requires_a_recent_poll() {
        let (mut metrics, seconds) = (Metrics::default(), Duration::from_secs);
        assert_eq!(metrics.check_health(seconds(1_000), seconds(60)), Err(HealthError::Starting));
        record(&mut metrics, json!({ "event": "poll" }));
        assert_eq!(metrics.check_health(seconds(1_060), seconds(60)), Ok(()));
        assert_eq!(metrics.check_health(seconds(1_061), seconds(60)), Err(HealthError::Stalled(61)));
    }

    #[test]
    fn costs_add_up_for_each_job_and_only_recent_jobs_are_listed() {
        let mut metrics = Metrics::default();
        for job_id in (1..=600).chain([600]) {
            record(&mut metrics, json!({ "job": job_id, "market": 7, "prompt_tokens": 10 }));
        }
        assert_eq!(record(&mut metrics, json!({ "job": 600, "event": "job_answered" }))["prompt_tokens"], 20);
        let text = metrics.to_string();
        assert!(text.contains("\nconstrue_prompt_tokens_total 6010\n"));
        assert!(text.contains("\nconstrue_job_prompt_tokens{job_id=\"600\",market=\"7\"} 20\n"));
        assert_eq!(text.matches("\nconstrue_job_prompt_tokens{").count(), MAX_LISTED_JOBS);
    }
}
