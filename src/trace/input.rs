//! One open file: a look at its start, and then its lines.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Error, Result};
use crate::files;
use crate::progress::Progress;

/// How much of a file decides its format.
const HEAD_SIZE: usize = 1 << 16;

const BUFFER_SIZE: usize = 1 << 16;

/// Files that were joined with `cat` have one at the start of a line.
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Whether a line is a comment. `#top` and `//host` are symbols.
#[inline]
pub(super) fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let is_mark = |word: &[u8]| word == b"//" || word.iter().all(|&byte| byte == b'#');
    matches!(line, [b'#' | b'/', ..])
        && line.split(|&byte| byte == b' ').next().is_some_and(is_mark)
}

/// A file, read line by line.
pub(super) struct Input<'a> {
    pub name: String,
    /// In lower case, under any suffix for compression.
    pub extension: String,
    /// The start of the file, up to the end of a line or at least of a symbol.
    pub head: Vec<u8>,
    pub reader: BufReader<Box<dyn Read + Send + 'a>>,
    /// The current line, with its end.
    pub text: Vec<u8>,
    line: u64,
    /// How many comments [`Self::for_each_line`] has passed over.
    pub comments: usize,
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, progress: &'a dyn Progress) -> Result<Self> {
        let name = files::input_name(path);
        let mut file = files::open(path)?;
        let mut head = read_head(&mut file).map_err(|cause| Error::from(cause).in_file(&name))?;
        let returns_end_lines = !head.contains(&b'\n') && head.contains(&b'\r');
        let watched = Watched {
            file: Cursor::new(head.clone()).chain(file),
            progress,
            returns_end_lines,
        };
        if returns_end_lines {
            returns_to_feeds(&mut head);
        }
        if head.len() == HEAD_SIZE {
            let last = |marks: &[u8]| head.iter().rposition(|byte| marks.contains(byte));
            let line_end = last(b"\n").filter(|&end| end >= HEAD_SIZE / 2);
            head.truncate(
                line_end
                    .map(|end| end + 1)
                    .or(last(b",;\t "))
                    .unwrap_or(HEAD_SIZE),
            );
        }
        Ok(Self {
            name,
            extension: files::format_extension(path).unwrap_or_default(),
            head,
            ..Self::of(watched)
        })
    }

    /// Lines from anywhere, such as the head of another input.
    pub fn of(reader: impl Read + Send + 'a) -> Self {
        Self {
            name: String::new(),
            extension: String::new(),
            head: Vec::new(),
            reader: BufReader::with_capacity(BUFFER_SIZE, Box::new(reader)),
            text: Vec::new(),
            line: 0,
            comments: 0,
        }
    }

    /// The number of the line last read, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Reads the next line that is not blank into [`Self::text`], and says if there was one.
    #[inline]
    pub fn next_line(&mut self) -> Result<bool> {
        loop {
            self.text.clear();
            if !self.append_line()? {
                return Ok(false);
            }
            if self.text.starts_with(BYTE_ORDER_MARK) {
                self.text.drain(..BYTE_ORDER_MARK.len());
            }
            if !self.text.trim_ascii_start().is_empty() {
                return Ok(true);
            }
        }
    }

    /// Adds the next line to [`Self::text`], and says if there was one.
    #[inline]
    pub fn append_line(&mut self) -> Result<bool> {
        let found = self.reader.read_until(b'\n', &mut self.text)? > 0;
        self.line += u64::from(found);
        Ok(found)
    }

    /// Passes over all lines up to and including this one.
    pub fn skip_to_line(&mut self, line: u64) -> Result<()> {
        while self.line < line && self.append_line()? {}
        Ok(())
    }

    /// Calls `read` on each line but blank ones and comments, and places its errors on that line.
    pub fn for_each_line(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while self.next_line()? {
            if is_comment(&self.text) {
                self.comments += 1;
                continue;
            }
            let line = self.line;
            read(self).map_err(|error| error.on_line(&self.name, line))?;
        }
        Ok(())
    }
}

fn read_head(file: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.take(HEAD_SIZE as u64).read_to_end(&mut head)?;
    // The keys of the first JSON object are the columns, however long its texts are.
    if head.starts_with(b"{") && !head.contains(&b'\n') {
        file.read_until(b'\n', &mut head)?;
    }
    Ok(head)
}

/// The bytes to read, if no file is compressed or a stream.
pub(super) fn total_size(paths: &[PathBuf]) -> Option<u64> {
    let size = |path: &PathBuf| {
        let metadata = path.metadata().ok()?;
        (metadata.is_file() && !files::is_compressed(path)).then_some(metadata.len())
    };
    paths.iter().map(size).sum()
}

/// Reports progress, and gives old Mac files the usual line ends.
struct Watched<'a, R> {
    file: R,
    progress: &'a dyn Progress,
    returns_end_lines: bool,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.file.read(buffer)?;
        if self.returns_end_lines {
            returns_to_feeds(&mut buffer[..size]);
        }
        self.progress.advance(size as u64);
        Ok(size)
    }
}

fn returns_to_feeds(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().filter(|byte| **byte == b'\r') {
        *byte = b'\n';
    }
}
