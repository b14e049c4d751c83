//! Prints `tracing` events on standard error, one line each, and passes them to the metrics.

use std::fmt::Debug;
use std::sync::OnceLock;

use construe_client::transport::now;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::metrics::lock_metrics;
use crate::output;

/// Unset in a command that is not a daemon, which prints only each message.
static LOG_FORMAT: OnceLock<LogFormat> = OnceLock::new();

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// The fields of an event and its spans.
#[derive(Clone, Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().to_owned(), value.into());
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0.insert(field.name().to_owned(), value.into());
    }
}

struct TelemetryLayer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TelemetryLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        context.span(id).inspect(|span| span.extensions_mut().insert(fields));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            values.record(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let (mut fields, level) = (Fields::default(), *event.metadata().level());
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            fields.0.extend(span.extensions().get::<Fields>().cloned().unwrap_or_default().0);
        }
        event.record(&mut fields);
        lock_metrics().record_event(&mut fields.0, level, now());
        // Debug events exist for the metrics.
        if level <= Level::INFO {
            output::print_note(format_line(LOG_FORMAT.get().copied(), level, fields.0));
        }
    }
}

/// Installs the global subscriber.
pub fn init_logging() {
    let filter = Targets::new().with_target("construe", Level::DEBUG);
    tracing_subscriber::registry().with(TelemetryLayer).with(filter).init();
}

pub fn set_log_format(format: LogFormat) {
    LOG_FORMAT.get_or_init(|| format);
}

fn format_line(format: Option<LogFormat>, level: Level, mut fields: Map<String, Value>) -> String {
    let message = fields.get("message").and_then(Value::as_str).unwrap_or_default().to_owned();
    let Some(format) = format else { return message };
    let mut time = String::new();
    // Writing to a string cannot fail.
    let _ = SystemTime.format_time(&mut Writer::new(&mut time));
    match format {
        LogFormat::Json => {
            fields.insert("time".to_owned(), time.into());
            fields.insert("level".to_owned(), level.as_str().to_ascii_lowercase().into());
            Value::Object(fields).to_string()
        }
        LogFormat::Text => {
            fields.retain(|name, _| name != "message" && name != "event");
            let suffix: String = fields.iter().map(|(name, value)| format!(" {name}={value}")).collect();
            // A server's message must not start a line of its own.
            format!("{time} {level:<5} {}{suffix}", message.replace('\n', "\\n"))
        }
    }
}
