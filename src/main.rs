//! The `tracemark` command.

fn main() -> std::process::ExitCode {
    tracemark::cli::main()
}
