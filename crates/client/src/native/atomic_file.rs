//! Replaces a file so that a crash or a power loss leaves either the old contents or the new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Writes `contents` to a temporary file beside `path`, syncs it, and renames it to `path`.
///
/// Missing directories are created. An existing file keeps its permissions, and a new one gets the process's default.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(get_parent(path))?;
    let temporary =
        tempfile::Builder::new().suffix(".partial").make_in(get_parent(path), |path| fs::File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(path) {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    replace_with(temporary, path, contents)
}

/// Like [`write()`], but only the owner can access the file and the directories that are created.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    create_private_parent(path)?;
    replace_with(NamedTempFile::with_suffix_in(".partial", get_parent(path))?, path, contents)
}

/// Creates the missing directories above `path`, accessible only to their owner.
pub fn create_private_parent(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(get_parent(path))
}

fn get_parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace_with(mut temporary: NamedTempFile, path: &Path, contents: &[u8]) -> io::Result<()> {
    temporary.write_all(contents)?;
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    // The rename is durable only once the directory is synced.
    #[cfg(unix)]
    fs::File::open(get_parent(path))?.sync_all()?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn replaces_the_contents_and_keeps_the_permissions() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("state.json");
        write(&path, b"a longer first version").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        write(&path, b"second").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"second");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }

    #[test]
    fn removes_the_temporary_file_after_a_failure() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("occupied");
        fs::create_dir(&path).unwrap();
        assert_eq!(write(&path, b"text").unwrap_err().kind(), io::ErrorKind::IsADirectory);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
}
