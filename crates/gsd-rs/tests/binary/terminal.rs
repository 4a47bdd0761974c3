//! What a run shows and asks on a terminal.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use gsd_testkit::{Fixture, Plan, wait_until};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::crew::{empty_folder, jobs, with_a_roadmap};
use crate::fixture;

const CTRL_C: &str = "\x03";

/// `gsd` in the foreground of a pseudo-terminal.
struct Terminal {
    gsd: Child,
    keyboard: File,
    written: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn execute(project: &Fixture) -> Self {
        Self::run(project, &["execute-phase", "1"])
    }

    fn run(project: &Fixture, arguments: &[&str]) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let size = Winsize {
            ws_row: 40,
            ws_col: 100,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&keyboard, size).unwrap();
        let device = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let execution = project.command(&[arguments, &["--agent-cmd", "agent"]].concat());
        let gsd = project
            .program("setsid")
            .arg("--ctty")
            .arg(execution.get_program())
            .args(execution.get_args())
            .env("TERM", "xterm")
            .stdin(device())
            .stdout(device())
            .stderr(device())
            .spawn()
            .unwrap();
        let written = Arc::new(Mutex::new(Vec::new()));
        let (mut screen, copy) = (keyboard.try_clone().unwrap(), written.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut chunk) {
                copy.lock().unwrap().extend(&chunk[..count]);
            }
        });
        Self {
            gsd,
            keyboard,
            written,
        }
    }

    /// Waits for `words`, and forgets all that came before.
    #[track_caller]
    fn shows(&self, words: &str) {
        wait_until(&format!("the terminal shows {words:?}"), || {
            let mut written = self.written.lock().unwrap();
            let text = String::from_utf8_lossy(&written).into_owned();
            let text = console::strip_ansi_codes(&text);
            let rest = text.split_once(words).map(|(_, rest)| rest.into());
            rest.map(|rest| *written = rest).is_some()
        });
    }

    fn types(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    fn echoes(&self) -> bool {
        let modes = tcgetattr(&self.keyboard).unwrap().local_modes;
        modes.contains(LocalModes::ECHO)
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.gsd.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.gsd.kill().and_then(|()| self.gsd.wait()).ok();
    }
}

fn with_checkpoint() -> Fixture {
    let project = fixture();
    let plan = Plan::new("01-01").files("a").task("Add a", "test -f a");
    project
        .plan(plan.checkpoint("Is it blue?"))
        .commit()
        .agent("echo $turn >> a");
    project
}

#[test]
fn a_live_line_follows_the_plan_and_ctrl_c_gives_the_terminal_back() {
    let project = fixture();
    let plan = Plan::new("01-01").files("a, b").task("Add a", "test -f a");
    project
        .plan(plan.task("Add b", "test -f b"))
        .commit()
        .agent(
            r#"[ $GSD_TASK = 1 ] || sleep 600
        touch a; echo '{"input_tokens": 1234}' > $GSD_OUTBOX/turn.json"#,
        );
    let mut terminal = Terminal::execute(&project);

    terminal.shows("task 2/2  1,234 tokens  agent working");
    terminal.shows("0 of 1 landed  1,234 tokens");
    assert!(!terminal.echoes());
    terminal.types(CTRL_C);

    terminal.shows("Next: gsd execute-phase 1");
    assert_eq!(terminal.exit_code(), Some(130));
    assert!(terminal.echoes());
}

#[test]
fn finished_planning_still_counts_once_the_plans_run() {
    let project = with_a_roadmap("[ $GSD_ROLE = executor ] && sleep 600");
    let mut terminal = Terminal::run(&project, &["run", "--skip-research"]);
    wait_until("the plan runs", || jobs(&project).contains(&"01-01".into()));

    let all = jobs(&project).len();
    terminal.shows(&format!("{} of {all} landed", all - 1));

    terminal.types(CTRL_C);
    assert_eq!(terminal.exit_code(), Some(130));
}

#[test]
fn a_usage_limit_counts_down() {
    let project = with_checkpoint();
    project.agent(
        r#"echo "{\"limit\": {\"resets_at\": $(($(date +%s) + 3000))}}" > $GSD_OUTBOX/turn.json"#,
    );

    Terminal::execute(&project).shows("resumes in 00:4");
}

#[test]
fn a_checkpoint_is_answered_on_the_spot_and_the_run_goes_on() {
    let project = with_checkpoint();
    let mut terminal = Terminal::execute(&project);

    terminal.shows("Is it blue?");
    for answer in ["perhaps\n", "reject it is red\n", "approve\n"] {
        terminal.shows("leave it for later");
        terminal.types(answer);
    }

    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(project.read("a").lines().count(), 2);
    project.sh("grep -q 'it is red' $TRACE/prompt-*");
}

#[test]
fn a_question_can_be_left_for_later() {
    let project = with_checkpoint();
    for (keys, code) in [("\n", 3), (CTRL_C, 130)] {
        let mut terminal = Terminal::execute(&project);
        terminal.shows("leave it for later");

        terminal.types(keys);

        assert_eq!(terminal.exit_code(), Some(code));
        assert!(!project.exists("a"));
    }
}

#[test]
fn new_project_asks_for_the_idea_and_has_the_roadmap_confirmed() {
    let project = empty_folder("");
    let mut terminal = Terminal::run(&project, &["new-project"]);

    for (question, keys) in [
        ("What do you want to build?", "A calculator\n"),
        ("Who is it for", "\n"),
        ("What must it be built with", "Shell\n"),
        ("leave out", "\n"),
        ("Type `approve", "reject Fewer phases\n"),
        ("Type `approve", "approve\n"),
    ] {
        terminal.shows(question);
        terminal.types(keys);
    }

    assert_eq!(terminal.exit_code(), Some(0));
    let prompt = project.prompt("project/1", 1);
    assert!(
        prompt.contains("A calculator")
            && prompt.contains("Shell")
            && !prompt.contains("Who is it for")
    );
    assert!(
        project
            .sh("cat $TRACE/prompt-roadmap-*")
            .contains("Fewer phases")
    );
    assert!(project.exists(".planning/ROADMAP.md"));
}

#[test]
fn a_discussion_goes_back_and_forth_in_the_users_own_words() {
    let project = with_a_roadmap("");
    let mut terminal = Terminal::run(&project, &["discuss-phase", "1"]);

    for keys in ["a\n", "in decimal\n"] {
        terminal.shows("a) ten");
        terminal.shows("Type your answers");
        terminal.types(keys);
    }

    assert_eq!(terminal.exit_code(), Some(0));
    assert_eq!(project.sh("ls .planning/phases/01-add"), "01-CONTEXT.md");
}
