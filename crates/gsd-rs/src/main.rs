//! The `gsd` command: arguments, the terminal and exit codes. It decides nothing.

mod args;
mod commands;
mod html;
mod screen;

use std::process::ExitCode;

use gsd_system::process::{HELPER_ARG, supervise_main};
use gsd_workflows::Outcome;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == HELPER_ARG)
    {
        return supervise_main();
    }
    if let Some(name) = args::plain_hook() {
        return commands::hook::run(name, None);
    }
    command()
}

/// Apart from `main`, so that a hook does not touch the pages of its large stack frame.
#[inline(never)]
fn command() -> ExitCode {
    let cli = match args::Cli::from_env() {
        Ok(cli) => cli,
        // A host takes exit 2 from a hook as an order to block the tool.
        Err(error) if std::env::args_os().nth(1).is_some_and(|it| it == "hook") => {
            error.print().ok();
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    if let Some(args::Command::Hook { name }) = cli.command {
        return commands::hook::run(name, cli.dir.as_deref());
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .expect("a runtime can be made");
    let code = runtime.block_on(async {
        let stop = CancellationToken::new();
        stop_on_signals(stop.clone());
        commands::run(cli, stop).await
    });
    // A question on the terminal may still be reading its answer.
    runtime.shutdown_background();
    ExitCode::from(code)
}

/// The first signal winds the run down. The second ends us at once, which is as safe: each helper
/// then ends its own processes, and the next run goes on from the journal.
fn stop_on_signals(stop: CancellationToken) {
    let (Ok(mut interrupt), Ok(mut terminate)) = (
        signal(SignalKind::interrupt()),
        signal(SignalKind::terminate()),
    ) else {
        return;
    };
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if commands::is_lent_out() {
                continue;
            } else if stop.is_cancelled() {
                screen::show_typing();
                std::process::exit(Outcome::Interrupted.exit_code().into());
            }
            stop.cancel();
        }
    });
}
