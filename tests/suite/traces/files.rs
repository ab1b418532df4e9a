//! Compression, and writes that happen whole or not at all.

use std::fs;
use std::path::Path;

use tracemark::{Error, Result, files};

use super::{assert_fails, assert_reads};

fn write(path: &Path, text: &str) -> Result<()> {
    files::write(path, |out| Ok(out.write_all(text.as_bytes())?))
}

#[test]
fn archives_are_known_by_content_and_must_be_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (name, format) in [("new/t.GZ", "gzip"), ("t.zst", "zstd")] {
        let path = folder.path().join(name);
        write(&path, "a,b\n").unwrap();
        let archive = fs::read(&path).unwrap();
        assert_reads("plain.txt", archive.repeat(2), "", "a|b / a|b");
        for size in 4..archive.len() {
            assert_fails("cut", &archive[..size], "", &["cut:", format, "truncated"]);
        }
        for (extension, header, row) in [
            ("csv", "case,activity\n", "1,a\n"),
            ("xes", "<log>", "<trace/>"),
            ("txt", "", "a,b\n"),
        ] {
            write(&path, &(header.to_owned() + &row.repeat(100_000))).unwrap();
            let archive = fs::read(&path).unwrap();
            assert_fails(
                &format!("cut.{extension}"),
                &archive[..archive.len() - 5],
                "",
                &["cut.", format, "truncated"],
            );
        }
    }
    assert_fails("log.xlsx", b"PK\x03\x04....", "", &["log.xlsx", "CSV"]);
}

#[test]
fn a_missing_file_is_named() {
    let error = files::read_source(Path::new("no/such.pm")).unwrap_err();
    assert!(error.to_string().starts_with("no/such.pm: "), "{error}");
}

#[test]
fn bytes_that_are_not_text_pass_only_in_the_comments_of_a_program() {
    let open = |bytes: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        tracemark::import::open_model(file.path())
    };
    open(b"// gr\xF6n\ndtmc module m x:bool; endmodule").unwrap();
    let dot = b"digraph { __start0 -> a\na [label=\"gr\xF6n\"] b [label=\"gr\xFCn\"] }";
    let error = open(dot).unwrap_err().to_string();
    assert!(error.contains(":2: the line is not UTF-8"), "{error}");
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.pm");
    write(&path, "earlier").unwrap();
    let failed = files::write(&path, |out| {
        out.write_all(&[b'x'; 1 << 20])?;
        Err(Error::new("no"))
    });
    assert_eq!(failed.unwrap_err().to_string(), "no");
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn permissions_are_ordinary_and_links_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [plain, ours, link] = ["plain", "ours", "link"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("ours", &link).unwrap();
    write(&link, "first").unwrap();
    assert_eq!(mode(&ours), mode(&plain));
    fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
    write(&link, "second").unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        (fs::read_to_string(&ours).unwrap(), mode(&ours)),
        ("second".into(), 0o640)
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_is_told_from_other_faults() {
    use std::os::fd::AsRawFd;
    let (reader, writer) = std::io::pipe().unwrap();
    let path = format!("/dev/fd/{}", writer.as_raw_fd());
    let closed = files::write(Path::new(&path), |out| {
        drop(reader);
        Ok(out.write_all(&[b'x'; 1 << 20])?)
    });
    assert!(closed.unwrap_err().is_closed_pipe());

    let folder = tempfile::tempdir().unwrap();
    let error = write(folder.path(), "text").unwrap_err();
    assert!(!error.is_closed_pipe());
    assert!(
        error
            .to_string()
            .starts_with(&*folder.path().to_string_lossy())
    );
}
