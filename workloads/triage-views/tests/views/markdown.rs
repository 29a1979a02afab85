use pulldown_cmark::{Event, Options, Parser, Tag};
use skerry_triage_views::Digest;

use crate::{acts, answer, card, card_of, digest, tricky, tricky_answer};

#[test]
fn a_digest_reads_as_it_should() {
    let expected = "\
# Likely duplicates since 2024-03-01

1,200 reports filed, 8 open and not linked. This lists only the likeliest. A heading has the chance \
that its report is a duplicate, and a candidate the chance that it is then the original.

Note: The weights are built in, not learned from this tracker's duplicate links, so the \
probabilities are only a rough guide.

### 99% · [`TIDE-119`](https://tracker.example/TIDE-119) Crash (again), says `@all in#12`

Filed 2024-03-02 · In Tide · Likely assignees: `charts@tracker.example` 60%

- 81% · [`TIDE-105`](https://tracker.example/TIDE-105) Crash in `save_chart()` on exit · Done, \
Fixed · in a group of 3
  - Both say: `the chart is closed`
- 4% · `TIDE-7` 图表在保存时崩溃，窗口没有任何响应 · Open
";
    let card = card(119, "Crash (again), says @all in#12", "Open");
    assert_eq!(digest(card, answer()).markdown(), expected);
}

#[test]
fn an_empty_digest_says_so() {
    let since = "2024-03-01T06:30:00Z".parse().unwrap();
    let text = Digest { since, learned: true, ..Digest::default() }.markdown();
    assert_eq!(text, "# Likely duplicates since 2024-03-01 06:30 UTC\n\nNo report was filed.\n");
}

#[test]
fn the_full_stop_of_a_note_stays_out_of_a_code_span() {
    let notes = vec!["It was filed at 2025-02-28T14:14:11Z.".to_owned()];
    let text = Digest { notes, learned: true, ..Digest::default() }.markdown();
    assert!(text.ends_with("Note: It was filed at `2025-02-28T14:14:11Z`.\n"), "{text}");
}

#[test]
fn no_text_becomes_markup_a_link_or_a_mention() {
    for seed in 0..1000 {
        let mut random = fastrand::Rng::with_seed(!seed);
        let text = digest(card_of(&mut || tricky(&mut random)), tricky_answer(seed)).markdown();
        assert!(!text.contains(acts), "{text:?}");

        let (mut blocks, mut links, mut depth, mut prose) = (0, 0, 0, String::new());
        for event in Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Start(tag) => {
                    blocks += u32::from(depth == 0);
                    depth += 1;
                    match tag {
                        Tag::Link { dest_url, .. } => {
                            assert!(dest_url.starts_with("https://tracker.example/"), "{text}");
                            links += 1;
                        }
                        Tag::Heading { .. } | Tag::Paragraph | Tag::List(None) | Tag::Item => {}
                        other => panic!("{other:?} in {text}"),
                    }
                }
                Event::Text(words) => prose += &words,
                Event::Code(_) => prose.push(' '),
                Event::End(_) => (depth, prose) = (depth - 1, prose + " "),
                other => panic!("{other:?} in {text}"),
            }
        }
        // The title, the summary, the note, and the report's heading, facts and list.
        assert_eq!((blocks, links), (6, 3), "{text}");
        // What trackers and chats look for in the text that Markdown leaves.
        for sign in ["@", "#", "GH-3", ":tada:", "://", ".example", "<", "|", "$"] {
            assert!(!prose.contains(sign), "{sign} in {prose}");
        }
    }
}
