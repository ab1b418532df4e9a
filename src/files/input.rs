//! Reading: decompression and decoding.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{input_name, is_standard_stream};
use crate::diagnostic::{Error, Result, Source};

const BUFFER_SIZE: usize = 1 << 16;

/// Spans are 32-bit offsets.
const MAX_SOURCE_SIZE: u64 = u32::MAX as u64;

/// Opens a file, or standard input for `-`. Undoes gzip and zstd, which it knows by their content.
///
/// A byte-order mark is dropped, and UTF-16 that has one becomes UTF-8. All other bytes pass
/// unchanged, so the caller checks that what it keeps is UTF-8.
pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead + Send>> {
    let raw = if is_standard_stream(path) {
        decompress(io::stdin())
    } else {
        File::open(path).and_then(decompress)
    };
    let raw = raw.map_err(|cause| unreadable(cause, path))?;
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(raw);
    Ok(Box::new(BufReader::with_capacity(BUFFER_SIZE, text)))
}

/// The whole text of a file, or of standard input for `-`, which may be compressed.
///
/// A byte that is not UTF-8, as in the comments of old models, becomes U+FFFD.
pub fn read_source(path: &Path) -> Result<Arc<Source>> {
    source(path, &read_bytes(path)?)
}

/// The whole of a file, opened as by [`open`].
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?
        .take(MAX_SOURCE_SIZE)
        .read_to_end(&mut bytes)
        .map_err(|cause| unreadable(cause, path))?;
    Ok(bytes)
}

/// The text of these bytes of `path`, as [`read_source`] gives it.
pub(crate) fn source(path: &Path, bytes: &[u8]) -> Result<Arc<Source>> {
    let text = String::from_utf8_lossy(bytes);
    if text.len() as u64 >= MAX_SOURCE_SIZE {
        return Err(Error::new("the text is over the limit of 4 GiB").in_file(input_name(path)));
    }
    Ok(Source::new(input_name(path), text))
}

fn unreadable(cause: io::Error, path: &Path) -> Error {
    Error::new(format!("cannot read it: {cause}")).in_file(input_name(path))
}

fn decompress(mut file: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
    let mut magic = Vec::new();
    file.by_ref().take(6).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(file);
    let unsupported = |what| Err(io::Error::other(what));
    match magic[..] {
        [0x1f, 0x8b, ..] => Ok(Box::new(Archive("gzip", MultiGzDecoder::new(whole)))),
        // The second is a skippable frame, with which pzstd begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Ok(Box::new(Archive("zstd", zstd::Decoder::new(whole)?)))
        }
        [b'P', b'K', 3, 4, ..] => {
            unsupported("it is a zip archive or a workbook; unpack it, or save it as CSV")
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] | [b'B', b'Z', b'h', _, 0x31, 0x41] => {
            unsupported("it is an xz or bzip2 archive; unpack it, or use gzip or zstd")
        }
        _ => Ok(Box::new(whole)),
    }
}

/// A decoder with the name of its format, for errors that say what is wrong.
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        decoder.read(buffer).map_err(|cause| {
            if cause.raw_os_error().is_some() {
                return cause;
            }
            let message = format!("the {format} archive is truncated or damaged ({cause})");
            io::Error::new(io::ErrorKind::InvalidData, message)
        })
    }
}
