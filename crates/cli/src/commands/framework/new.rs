//! `construe framework new`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use construe_protocol::framework::{Draft, shipped};

use super::{FrameworkCommandError, resolve_framework};
use crate::output;
use crate::target::TargetArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The directory to create. It must not exist, or be empty
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Fork a registered framework, a directory, an archive, or a shipped framework such as weight-of-evidence-v1
    #[arg(long, value_name = "ID|DIR|FILE|NAME")]
    from: Option<PathBuf>,
    /// The display name [default: the directory's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub async fn run(self) -> Result<(), FrameworkCommandError> {
        if fs::read_dir(&self.directory).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(FrameworkCommandError::DirectoryNotEmpty(self.directory));
        }
        let mut draft = match &self.from {
            Some(parent) => resolve_framework(parent, &self.target).await?.fork(),
            None => shipped::TEMPLATE.to_draft(),
        };
        let directory_name = self.directory.file_name().map(|name| name.to_string_lossy().into_owned());
        if let Some(name) = self.name.or(directory_name) {
            draft = draft.with_manifest_field("name", name.trim());
        }
        draft.pack()?;
        write_draft(&draft, &self.directory)?;
        Ok(output::print_text(self.directory.display())?)
    }
}

fn write_draft(draft: &Draft, directory: &Path) -> Result<(), FrameworkCommandError> {
    let create_file = |path: &Path, text: &str| -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::File::create_new(path)?.write_all(text.as_bytes())
    };
    draft.files().iter().try_for_each(|(path, text)| {
        let path = directory.join(path);
        create_file(&path, text).map_err(|cause| FrameworkCommandError::Write { path, cause })
    })
}
