//! The `coordinator` command.

fn main() -> std::process::ExitCode {
    coordinator::cli::main(skerry_workloads::ALL)
}
