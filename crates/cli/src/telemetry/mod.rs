//! The daemons' logs, health check and metrics. All three are derived from `tracing` events.

mod logging;
mod metrics;

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use construe_client::transport::now;
use tokio::net::TcpListener;

use self::logging::LogFormat;
pub use self::logging::init_logging;
use self::metrics::lock_metrics;

/// How long a poll may take, besides the interval between polls, before the daemon counts as unhealthy.
const POLL_TIMEOUT: Duration = Duration::from_secs(120);
const METRICS_CONTENT_TYPE: &str = "text/plain; version=0.0.4";

#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct TelemetryArgs {
    /// The format of the log on standard error
    #[arg(long, value_name = "FORMAT", env = "CONSTRUE_LOG_FORMAT", default_value = "text", ignore_case = true)]
    log_format: LogFormat,
    /// Serve /health and Prometheus's /metrics on this port of 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "PORT", env = "CONSTRUE_METRICS_PORT")]
    metrics_port: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot serve metrics on port {port}: {cause}; choose another with --metrics-port")]
pub struct MetricsPortError {
    port: u16,
    cause: io::Error,
}

impl TelemetryArgs {
    /// Switches to the daemons' log format, and starts the server if a port is given.
    pub async fn start_telemetry(&self, poll_interval: Duration) -> Result<(), MetricsPortError> {
        logging::set_log_format(self.log_format);
        let Some(port) = self.metrics_port else { return Ok(()) };
        let to_error = |cause| MetricsPortError { port, cause };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(to_error)?;
        tracing::info!("Metrics are at http://{}/metrics", listener.local_addr().map_err(to_error)?);
        let check_health = async move || match lock_metrics().check_health(now(), poll_interval + POLL_TIMEOUT) {
            Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
            Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
        };
        let render_metrics = async || ([(header::CONTENT_TYPE, METRICS_CONTENT_TYPE)], lock_metrics().to_string());
        let router = Router::new().route("/health", get(check_health)).route("/metrics", get(render_metrics));
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(())
    }
}
