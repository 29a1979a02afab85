//! A tracker's answers to `import`, from a server on a loopback port of this process.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use skerry_import::{Kind, Options, Surroundings, import};

use crate::input::{choice, files};
use crate::{Target, seeds};

pub const IMPORT: Target = Target { name: "import", run, seeds: || seeds::written("import") };

/// What the server has yet to say: each a digit that chooses from [`HEADS`], and a body.
static ANSWERS: Mutex<VecDeque<Vec<u8>>> = Mutex::new(VecDeque::new());

/// The input never writes a header, so no link can name another host.
const HEADS: [&str; 6] = [
    "200 OK",
    "200 OK\r\nLink: </next?page=2>; rel=\"next\"",
    "200 OK\r\nLink: </next?page=3>; rel=\"next\"",
    "404 Not Found",
    "410 Gone",
    "429 Too Many Requests\r\nRetry-After: 1",
];

static PORT: LazyLock<u16> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|it| _ = serve(it)));
    port
});

/// Answers one request.
fn serve(stream: TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        |line: String| line.to_lowercase().strip_prefix("content-length: ")?.parse::<u64>().ok();
    let length = head.filter_map(length).sum();
    io::copy(&mut reader.take(length), &mut io::sink())?;

    let answer = ANSWERS.lock().unwrap().pop_front().unwrap_or_else(|| b"3".into());
    let (choice, body) = choice(&answer);
    let (head, length) = (HEADS[choice % HEADS.len()], body.len());
    let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
    (&stream).write_all(&[head.as_bytes(), body].concat())
}

pub struct Quiet {
    pub has_token: bool,
}

impl Surroundings for Quiet {
    fn variable(&self, name: &str) -> Option<String> {
        (self.has_token && name.ends_with("TOKEN") && name != "SKERRY_TOKEN")
            .then(|| "made-up".to_owned())
    }

    fn now(&self) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0)
    }

    fn sleep(&self, _: Duration) {}

    fn say(&self, _: &str) {}
}

/// A job can read whatever was imported.
fn run(bytes: &[u8]) -> bool {
    let (choice, bytes) = choice(bytes);
    let (kind, path) = [(Kind::Bugzilla, ""), (Kind::Jira, ""), (Kind::GitHub, "/o/r")][choice % 3];
    let answers = files::<6>(bytes).into_iter().filter(|answer| !answer.is_empty());
    *ANSWERS.lock().unwrap() = answers.map(Vec::from).collect();
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("reports.jsonl");
    let address = format!("http://127.0.0.1:{}{path}", *PORT);
    let options = Options { address, output, kind: Some(kind), ..Options::default() };
    let Ok(tally) = import(&options, &Quiet { has_token: choice % 6 >= 3 }) else { return false };

    let lines = std::fs::read_to_string(&options.output).unwrap();
    assert_eq!(lines.lines().count() as u64, tally.reports);
    lines.lines().for_each(|line| _ = skerry_reports::read_object(line).expect(line));
    tally.reports > 0
}
