//! Programs that run other programs.

use super::{Flow, Reader, Stop, Words, program_name};

/// How a command uses its standard input.
#[derive(PartialEq, Eq)]
pub(super) enum Input {
    Data,
    Script,
}

/// How a launcher uses the words after its options.
#[derive(Clone, Copy)]
enum Runs {
    /// They are a command, after this many operands of its own.
    Command(usize),
    /// Joined, they are a script.
    Joined,
    /// The first is a script.
    Text,
    /// The first is a script's file. Without one, the script is the input.
    Shell,
}

struct Launcher {
    names: &'static str,
    runs: Runs,
    /// The options that take a value.
    valued: &'static str,
    /// The options with which nothing is run.
    idle: &'static str,
    /// The options that change what the words after them are.
    switch: (&'static str, Runs),
}

const fn launcher(names: &'static str, runs: Runs, valued: &'static str) -> Launcher {
    Launcher { names, runs, valued, idle: "", switch: ("", runs) }
}

const COMMAND: Runs = Runs::Command(0);
const SUDO_VALUED: &str = "-C -D -g -h -p -R -r -T -t -U -u --chdir --group --host --prompt --user";
const XARGS_VALUED: &str =
    "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs";

const LAUNCHERS: &[Launcher] = &[
    launcher("builtin busybox nohup setsid unbuffer winpty source .", COMMAND, ""),
    launcher("caffeinate", COMMAND, "-t -w"),
    launcher("chrt taskset", Runs::Command(1), ""),
    launcher("eval", Runs::Joined, ""),
    launcher("exec", COMMAND, "-a"),
    launcher("nice ionice", COMMAND, "-c -n --adjustment --class --classdata"),
    launcher("stdbuf", COMMAND, "-e -i -o --error --input --output"),
    launcher("strace", COMMAND, "-e -o -s"),
    launcher("time", COMMAND, "-f -o --format --output"),
    launcher("timeout gtimeout", Runs::Command(1), "-k -s --kill-after --signal"),
    launcher("trap", Runs::Text, ""),
    launcher("watch", Runs::Joined, "-n --interval"),
    launcher("xargs", COMMAND, XARGS_VALUED),
    launcher("xvfb-run", COMMAND, "-e -f -n -s"),
    Launcher { idle: "-v -V", ..launcher("command", COMMAND, "") },
    Launcher { idle: "-e -l --edit --list", ..launcher("sudo doas", COMMAND, SUDO_VALUED) },
    Launcher { idle: "-c", ..launcher("python python3", COMMAND, "-W -X") },
    Launcher {
        switch: ("-S --split-string", Runs::Joined),
        ..launcher("env", COMMAND, "-C -u --chdir --unset")
    },
    Launcher {
        switch: ("-c --command", Runs::Text),
        ..launcher("flock", Runs::Command(1), "-E -w --timeout")
    },
    Launcher {
        switch: ("-c --command", Runs::Text),
        ..launcher("su script", Runs::Command(1), "-s --shell")
    },
    Launcher {
        idle: "-n",
        switch: ("-c", Runs::Text),
        ..launcher("sh ash bash dash fish ksh zsh", Runs::Shell, "-o -O --init-file --rcfile")
    },
];

fn lists(list: &str, word: &[u8]) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word) && !word.is_empty()
}

/// Whether `word` is `name=value`, `name+=value` or `name[index]=value`.
pub(super) fn is_assignment(word: &[u8]) -> bool {
    let name = word.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let assigns = match &word[name..] {
        [b'[', rest @ ..] => rest.contains(&b'='),
        rest => matches!(rest, [b'=', ..] | [b'+', b'=', ..]),
    };
    assigns && name > 0 && !word[0].is_ascii_digit()
}

/// What a command prints, as far as its words show that. For a file's content it gives the file's name.
pub(super) fn printed_by(mut words: Words<'_>) -> Option<Vec<u8>> {
    matches!(words.next()?, b"echo" | b"printf" | b"cat").then_some(())?;
    while words.peek()?.starts_with(b"-") || words.peek()?.starts_with(b"%") {
        words.next();
    }
    Some(String::from_utf8_lossy(&words.joined()).replace("\\n", "\n").into_bytes())
}

impl Launcher {
    /// Reads the launcher's own arguments. `None` if it will run nothing.
    fn skip_arguments(&self, words: &mut Words<'_>) -> Option<Runs> {
        let (mut runs, mut reads_input) = (self.runs, false);
        while let Some(word) = words.peek() {
            let mut takes_value = |option: &[u8]| {
                if lists(self.switch.0, option) {
                    runs = self.switch.1;
                }
                reads_input |= option == b"-s";
                (!lists(self.idle, option) && !lists("--help --version", option))
                    .then(|| lists(self.valued, option))
            };
            let mut value_follows = false;
            match word {
                [b'-', b'-', ..] => value_follows = takes_value(word)?,
                [b'-' | b'+', letters @ ..] => {
                    for (at, &letter) in letters.iter().enumerate() {
                        if takes_value(&[b'-', letter])? {
                            value_follows = at + 1 == letters.len();
                            break;
                        }
                    }
                }
                _ => match runs {
                    Runs::Command(own @ 1..) => runs = Runs::Command(own - 1),
                    Runs::Command(0) if is_assignment(word) => {}
                    // After `bash -s` the words are arguments of the script on the input.
                    Runs::Shell if reads_input => {}
                    _ => break,
                },
            }
            words.nth(usize::from(value_follows));
        }
        Some(runs)
    }
}

impl Reader<'_> {
    /// Follows a command through its launchers, and stops the reading if it is the wanted one.
    pub(super) fn launch(&self, mut words: Words<'_>) -> Flow<Input> {
        while let Some(program) = words.next() {
            let program = program_name(program);
            if (self.wanted)(&program, words) {
                return Err(Stop::Found);
            }
            let runs = match &*program {
                // `$SUDO make`: the variable may be empty, or name a launcher.
                [b'$', _, ..] => Some(COMMAND),
                b"find" => return self.find_actions(words).map(|()| Input::Data),
                b"cmd" => words.find(|word| lists("/c /C //c /k /K", word)).map(|_| Runs::Joined),
                b"pwsh" | b"powershell" => {
                    words.find(|word| lists("-c -command -Command", word)).map(|_| Runs::Joined)
                }
                name => LAUNCHERS
                    .iter()
                    .find(|launcher| lists(launcher.names, name))
                    .and_then(|launcher| launcher.skip_arguments(&mut words)),
            };
            match runs {
                Some(Runs::Shell) if words.0.is_empty() => return Ok(Input::Script),
                Some(Runs::Command(_) | Runs::Shell) => continue,
                Some(Runs::Joined) => self.reread(&words.joined())?.script()?,
                Some(Runs::Text) => self.reread(words.next().unwrap_or_default())?.script()?,
                None => {}
            }
            break;
        }
        Ok(Input::Data)
    }

    /// The commands between each `-exec` and its `;`.
    fn find_actions(&self, mut words: Words<'_>) -> Flow {
        while words.any(|word| lists("-exec -execdir -ok -okdir", word)) {
            let start = words.0;
            words.find(|&word| word == b";" || word == b"+");
            let action = &start[..start.len() - words.0.len()];
            self.reread(action)?.launch(Words(action))?;
        }
        Ok(())
    }
}
