//! The directory that holds pending transactions, job logs and answers.

use std::env;
use std::path::PathBuf;

use crate::agents::AgentConfigError;

#[derive(clap::Args)]
pub struct StateArgs {
    /// Where pending transactions, logs and answers are stored [default: construe in $XDG_STATE_HOME or ~/.local/state]
    #[arg(long, value_name = "DIR", env = "CONSTRUE_STATE")]
    state: Option<PathBuf>,
}

impl StateArgs {
    pub fn resolve_directory(&self) -> Result<PathBuf, AgentConfigError> {
        let xdg_state_home =
            env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|directory| directory.is_absolute());
        let base = xdg_state_home.or_else(|| Some(env::home_dir()?.join(".local/state")));
        self.state.clone().or(base.map(|directory| directory.join("construe"))).ok_or(AgentConfigError::NoState)
    }
}
