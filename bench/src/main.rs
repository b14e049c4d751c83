//! Runs the benchmarks, prints a table and writes `target/bench.json`.

mod error;
mod gas;
mod market;
mod process;
mod resolve;
mod row;
mod scale;
mod seeder;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::error::BenchError;

const REPORT_PATH: &str = "target/bench.json";

#[derive(Parser)]
struct Args {
    /// What to measure; everything by default
    sections: Vec<Section>,
    /// The compiled contracts of Gnosis's market makers
    #[arg(long)]
    gnosis: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    Gas,
    Market,
    Resolve,
    Scale,
}

/// Returns the path of the `construe` binary, which is built beside this one.
fn get_cli_path() -> Result<PathBuf, BenchError> {
    Ok(std::env::current_exe().map_err(BenchError::map_io_error("the current executable"))?.with_file_name("construe"))
}

async fn run_benchmarks(args: Args) -> Result<(), BenchError> {
    let sections = if args.sections.is_empty() { Section::value_variants() } else { &args.sections };
    let mut rows = Vec::new();
    for section in sections {
        let measured = match section {
            Section::Resolve => resolve::run_benchmark().await?,
            Section::Market => market::run_benchmark().await?,
            Section::Scale => scale::run_benchmark().await?,
            Section::Gas => gas::run_benchmark(&args.gnosis).await?,
        };
        row::print_table(&measured);
        rows.extend(measured);
    }
    std::fs::write(REPORT_PATH, serde_json::to_vec_pretty(&rows)?).map_err(BenchError::map_io_error(REPORT_PATH))
}

#[tokio::main]
async fn main() -> ExitCode {
    match run_benchmarks(Args::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
