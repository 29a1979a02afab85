//! What each choice makes of text, by example.

use skerry_text::{Dropped, TextError, TextOptions, TextSettings, Tokenised, Tokeniser, Weights};

fn settings(table: &str) -> TextSettings {
    toml::from_str::<TextOptions>(table).unwrap().resolve().unwrap()
}

fn tokenise(table: &str, reports: &[(&str, &str)]) -> Tokenised {
    let tokeniser = Tokeniser::new(&settings(table));
    let drafts = reports.iter().map(|(title, body)| tokeniser.draft(title, body)).collect();
    tokeniser.finish(drafts)
}

fn spelt(tokenised: &Tokenised) -> Vec<String> {
    let word = |&id: &u32| tokenised.dictionary[id as usize].as_str();
    tokenised.reports().map(|ids| ids.iter().map(word).collect::<Vec<_>>().join(" ")).collect()
}

fn words(table: &str, text: &str) -> String {
    spelt(&tokenise(table, &[(text, "")])).remove(0)
}

#[test]
fn the_presets_differ_as_documented() {
    let text = "The app's Ti.UI.createWindow crashes generally in v3.1.2 with max_size and C++";
    assert_eq!(words("", text), "app ti ui createwindow crash general 3.1.2 max_size c++");
    assert_eq!(
        words("preset = 'paper'\nmin_count = 1", text),
        "app ti ui createwindow crash gener v3 1 2 max size c"
    );
    assert_eq!(words("preset = 'verbatim'", text), text);
    let limits = |table| {
        let TextSettings { min_count, max_words, weights, .. } = settings(table);
        (min_count, max_words, weights)
    };
    assert_eq!(limits(""), (1, 1024, Weights::TfIdf));
    assert_eq!(limits("preset = 'paper'"), (3, 95, Weights::Counts));
    assert_eq!(limits("preset = 'verbatim'"), (1, 1024, Weights::TfIdf));
}

#[test]
fn technical_words_stay_useful() {
    for (text, expected) in [
        ("C, C++11, C# and F#; g++ libstdc++.so", "c c++ 11 c# f# g++ libstdc++"),
        ("count++ bug#12 #fff x+y c#5", "count bug 12 fff x y c 5"),
        ("__init__ _italic_ ERR__BAD_ARGS_2 ___", "init italic err__bad_args_2"),
        ("3.1.2.GA, 3.1.3. iOS7.1 V2.0 v8 1..2", "3.1.2 ga 3.1.3 ios7.1 2.0 v8 1 2"),
        ("crash.Then org/x/Foo.java:42", "crash org x foo java 42"),
        ("doesn't doesn’t", ""),
    ] {
        assert_eq!(words("stemmer = 'none'", text), expected);
    }
}

#[test]
fn text_that_reads_the_same_gives_the_same_words() {
    for (a, b) in [
        ("caf\u{e9}", "CAFE\u{301}"),
        ("ΟΔΟΣ", "οδος"),
        ("ＡＰＩ ３.１", "api 3.1"),
        ("ﬁle\u{a0}win\u{ad}dow", "file window"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}", "한글"),
    ] {
        assert_eq!(words("", a), words("", b));
        assert!(!words("", a).is_empty());
    }
    assert_ne!(words("normalise = false", "caf\u{e9}"), words("normalise = false", "cafe\u{301}"));
}

#[test]
fn scripts_without_spaces_become_character_pairs() {
    assert_eq!(words("", "启动时崩溃。iOS上"), "启动 动时 时崩 崩溃 ios 上");
    assert_eq!(words("", "アプリが落ちる"), "アプ プリ リが が落 落ち ちる");
    assert_eq!(words("", "ผิดพลาด"), "ผิด ดพ พล ลา าด");
    assert_eq!(words("", "Ошибка, त्रुटि!"), "ошибка त्रुटि");
}

#[test]
fn each_choice_overrides_its_preset() {
    let text = "The Windows CRASHED, don't_ask";
    assert_eq!(words("lower_case = false", text), "Window CRASH t_ask");
    assert_eq!(words("stop_words = 'none'\nsplit = 'words'", text), "the window crash don t ask");
    assert_eq!(words("stop_words = ['WINDOWS', 'Don.X']", text), "the crash t_ask");
    assert_eq!(words("split = 'whitespace'", text), "window crashed, don't_ask");
    assert_eq!(words("preset = 'verbatim'\nstop_words = 'english'", "The App don't"), "App");
    assert_eq!(words("stemmer = 'porter'\nstop_words = []", "it's"), "it s");
    assert_eq!(words("preset = 'verbatim'", "a\0 a\u{3000}b\x0bc\r\n"), "a\0 a b c");
}

#[test]
fn the_title_comes_first_and_the_cut_follows_filtering() {
    let reports = [("the red", "green of blue pink"), ("blue green", "red the"), ("of the", "")];
    let tokenised = tokenise("max_words = 3", &reports);
    assert_eq!(spelt(&tokenised), ["red green blue", "blue green red", ""]);
    assert_eq!(tokenised.words, [0, 1, 2, 2, 1, 0]);
    let statistics = tokenised.statistics;
    assert_eq!((statistics.reports, statistics.cut_reports, statistics.empty_reports), (3, 1, 1));
    assert_eq!((statistics.words, statistics.dictionary_size), (6, 3));
    assert_eq!(statistics.dropped.stop_words, 5);
}

#[test]
fn rare_words_are_counted_by_stem_in_the_uncut_text_of_the_chosen_reports() {
    let tokeniser = Tokeniser::new(&settings("preset = 'paper'\nmax_words = 2"));
    tokeniser.draft("rare rare rare", "left out by a filter");
    let drafts = vec![
        tokeniser.draft("rare crash open", "crashes crashing opens rare"),
        tokeniser.draft("the odd", "opened"),
    ];
    let tokenised = tokeniser.finish(drafts);
    assert_eq!(spelt(&tokenised), ["crash open", "open"]);
    let dropped = Dropped { stop_words: 1, rare_words: 3, distinct_rare_words: 2 };
    assert_eq!(tokenised.statistics.dropped, dropped);
    assert_eq!(tokenised.statistics.cut_reports, 1);
}

#[test]
fn length_percentiles_are_by_nearest_rank() {
    let texts: Vec<String> = (1..=200).rev().map(|words| "x ".repeat(words)).collect();
    let reports: Vec<_> = texts.iter().map(|text| ("", text.as_str())).collect();
    let length = serde_json::to_string(&tokenise("", &reports).statistics.length).unwrap();
    let expected = r#""mean":100.5,"min":1,"p25":50,"median":100,"p75":150,"p90":180,"p99":198"#;
    assert_eq!(length, format!(r#"{{{expected},"max":200}}"#));
    assert_eq!(tokenise("preset = 'paper'", &[]).offsets, [0]);
}

#[test]
fn a_huge_word_is_one_short_entry_that_equals_only_itself() {
    for unit in ["y", "é", "e\u{301}\u{323}", "a_", "1."] {
        let huge = unit.repeat(1 << 19);
        let (a, b) = (format!("{huge}1"), format!("{huge}2"));
        for table in ["", "preset = 'verbatim'", "stemmer = 'porter'"] {
            let tokenised = tokenise(table, &[(&a, &b), (&a, "")]);
            assert_eq!(tokenised.words, [0, 1, 0]);
            assert!(tokenised.dictionary.iter().all(|word| word.len() <= 128));
        }
    }
}

#[test]
fn a_report_may_hold_a_million_distinct_words() {
    let text: String = (0..1_000_001).map(|n| format!("w{} ", n % 999_999)).collect();
    let tokenised = tokenise("max_words = 1000000", &[("", &text)]);
    assert!(tokenised.words.iter().copied().eq((0..999_999).chain([0])));
    assert_eq!(tokenised.statistics.cut_reports, 1);
}

#[test]
fn bad_values_are_refused_with_the_remedy() {
    let resolve = |table| toml::from_str::<TextOptions>(table).unwrap().resolve();
    assert_eq!(resolve("max_words = 0"), Err(TextError::MaxWords(0)));
    assert_eq!(resolve("max_words = 1000001"), Err(TextError::MaxWords(1_000_001)));
    assert_eq!(resolve("min_count = -1"), Err(TextError::MinCount(-1)));
    let message = |table| toml::from_str::<TextOptions>(table).unwrap_err().to_string();
    assert!(message("stop_words = 'french'").contains(r#""english", "none", or a list"#));
    assert!(message("stop_words = true").contains(r#""english", "none", or a list"#));
    assert!(message("stemer = 'none'").contains("stemmer"));
}

#[test]
fn settings_written_in_a_summary_are_valid_keys() {
    for table in ["", "preset = 'paper'", "preset = 'verbatim'\nstop_words = ['x']"] {
        assert_eq!(settings(&toml::to_string(&settings(table)).unwrap()), settings(table));
    }
}
