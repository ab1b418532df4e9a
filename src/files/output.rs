//! Writing: all or nothing, compressed by extension.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;

use super::{Compression, create_guarded, is_standard_stream};
use crate::diagnostic::{Error, Result};

const BUFFER_SIZE: usize = 1 << 16;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a file whole or not at all, by way of a temporary file beside it. Makes its folder, and
/// compresses it if its name ends in `.gz` or `.zst`. The writer is buffered.
///
/// A symbolic link stays, and the file that it leads to is replaced. Standard output (`-`),
/// devices and pipes are written directly.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if is_standard_stream(path) {
        return encode(io::stdout(), None, fill)
            .map_err(|error| error.in_file_if_io("standard output"));
    }
    let compression = Compression::of_path(path);
    let written = match regular_file(path) {
        Some(target) => replace(&target, |file| encode(file, compression, fill)),
        // Appending keeps what the shell's `>>` has put behind /dev/stdout.
        None => match File::options().append(true).open(path) {
            Ok(stream) => encode(stream, compression, fill),
            Err(cause) => Err(cause.into()),
        },
    };
    written.map_err(|error| error.in_file_if_io(path))
}

/// Where the links of `path` lead, if that is a regular file or nothing yet.
fn regular_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // These name a file that is open already, and its holder would not see a replacement.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return (path.is_file() || !path.exists()).then_some(path),
        }
    }
    None
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let folder = folder_of(target);
    fs::create_dir_all(folder)?;
    let (temporary, _guard) = create_guarded(|| {
        // Opened by us, it gets the permissions of any new file instead of 0600.
        let temporary = tempfile::Builder::new()
            .prefix(".tracemark-")
            .make_in(folder, |path| File::create_new(path))?;
        let path = temporary.path().to_owned();
        Ok((temporary, move || drop(fs::remove_file(path))))
    })?;
    if let Ok(earlier) = fs::metadata(target) {
        temporary.as_file().set_permissions(earlier.permissions())?;
    }
    fill(temporary.as_file())?;
    temporary
        .persist(target)
        .map_err(|failed| Error::from(failed.error))?;
    Ok(())
}

fn encode(
    sink: impl Write,
    compression: Option<Compression>,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let mut sink = match compression {
        None => buffered(sink, fill)?,
        Some(Compression::Gzip) => {
            buffered(GzEncoder::new(sink, flate2::Compression::new(3)), fill)?.finish()?
        }
        Some(Compression::Zstd) => {
            let mut encoder = zstd::Encoder::new(sink, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            buffered(encoder, fill)?.finish()?
        }
    };
    Ok(sink.flush()?)
}

fn buffered<W: Write>(sink: W, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<W> {
    let mut buffer = BufWriter::with_capacity(BUFFER_SIZE, sink);
    fill(&mut buffer)?;
    Ok(buffer.into_inner().map_err(|failed| failed.into_error())?)
}
