//! Takes a written date apart into day, month, year, time and zone.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::order::Order;
use super::{numbers, words};

/// No spelling is longer, and the limit keeps a misplaced description cheap to refuse.
const LONGEST: usize = 120;

pub enum Spelling {
    Exact(Timestamp),
    Unordered(Unordered),
}

/// Three numbers, of which the text does not say which is the day.
pub struct Unordered {
    parts: [Number; 3],
    /// What follows the first number.
    pub separator: char,
    time: Time,
    zone: TimeZone,
}

impl Unordered {
    pub fn in_order(&self, order: Order) -> Option<Timestamp> {
        let [year, month, day] = match (order, self.parts) {
            (Order::Dmy, [day, month, year])
            | (Order::Mdy, [month, day, year])
            | (Order::Ymd, [year, month, day]) => [year, month, day],
        };
        let year = match (year.digits, year.value) {
            (2, 0..70) => year.value + 2000,
            (2, _) => year.value + 1900,
            (4, 1900..) => year.value,
            _ => return None,
        };
        let date = Date::new(year, month.short()?, day.short()?).ok()?;
        self.zone.to_timestamp(date.to_datetime(self.time)).ok()
    }
}

#[derive(Clone, Copy)]
struct Number {
    value: i16,
    digits: usize,
}

impl Number {
    fn new(digits: &str) -> Option<Self> {
        Some(Self { value: digits.parse().ok()?, digits: digits.len() })
    }

    fn short(self) -> Option<i8> {
        i8::try_from(self.value).ok().filter(|_| self.digits <= 2)
    }
}

pub fn read(text: &str) -> Option<Spelling> {
    let text = text.trim();
    if text.len() > LONGEST {
        return None;
    }
    if text.ends_with('Z')
        && text.as_bytes().get(4) == Some(&b'-')
        && let Ok(timestamp) = text.parse()
    {
        return Some(Spelling::Exact(timestamp));
    }
    // The first is how .NET and PowerShell write a date in JSON.
    let bare = text.strip_prefix("/Date(").and_then(|rest| rest.strip_suffix(")/"));
    if let Some((whole, fraction)) = numbers::split(bare.unwrap_or(text)) {
        return numbers::read(whole, fraction).map(Spelling::Exact);
    }
    let (text, region) = split_region(text);
    let text = simplify(text);
    let tokens = tokens(&text);
    // "mar" is a Tuesday only where the rest is a whole date without it.
    let after_weekday = match tokens[..] {
        [Token::Word(word), ref rest @ ..] if words::is_weekday(word) => assemble(rest, region),
        _ => None,
    };
    after_weekday.or_else(|| assemble(&tokens, region))
}

/// Takes a name such as `Europe/Berlin` off the end, with or without brackets.
fn split_region(text: &str) -> (&str, Option<&str>) {
    match text.trim_end_matches([']', ')']).rsplit_once([' ', '[', '(']) {
        Some((rest, name))
            if name.contains('/') && !name.contains(|c: char| c.is_ascii_digit()) =>
        {
            (rest, Some(name))
        }
        _ => (text, None),
    }
}

/// Lower case, ASCII for full-width forms, and `pm` for `p.m.`.
fn simplify(text: &str) -> String {
    let narrow = |character: char| match character {
        '！'..='～' => char::from((character as u32 - 0xfee0) as u8),
        '−' | '–' => '-',
        _ if character.is_whitespace() => ' ',
        _ => character,
    };
    let text: String = text.chars().map(narrow).flat_map(char::to_lowercase).collect();
    if !text.contains("m.") {
        return text;
    }
    text.replace(". m.", ".m.").replace("a.m.", "am").replace("p.m.", "pm")
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Digits(&'a str),
    Word(&'a str),
    Mark(char),
}
use Token::{Digits, Mark, Word};

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(24);
    while let Some(first) = text.chars().next() {
        let run = |fits: fn(char) -> bool| &text[..text.find(|c| !fits(c)).unwrap_or(text.len())];
        let token = match first {
            '0'..='9' => Digits(run(|character| character.is_ascii_digit())),
            _ if first.is_alphabetic() => Word(run(char::is_alphabetic)),
            _ => Mark(first),
        };
        tokens.push(token);
        text = match token {
            Digits(run) | Word(run) => &text[run.len()..],
            Mark(mark) => &text[mark.len_utf8()..],
        };
    }
    tokens
}

/// What the tokens have given so far.
#[derive(Default)]
struct Pieces {
    parts: Vec<Number>,
    /// Which of the parts was written as a name.
    month_at: Option<usize>,
    separator: Option<char>,
    time: Option<Time>,
    is_afternoon: Option<bool>,
    named_minutes: Option<i32>,
    offset_minutes: Option<i32>,
}

fn assemble(mut tokens: &[Token<'_>], region: Option<&str>) -> Option<Spelling> {
    let mut pieces = Pieces::default();
    while !tokens.is_empty() {
        tokens = pieces.take(tokens)?;
    }
    let mut time = pieces.time.unwrap_or(Time::midnight());
    if let Some(is_afternoon) = pieces.is_afternoon {
        let hour = match pieces.time?.hour() {
            hour @ 0..=12 => hour % 12 + 12 * i8::from(is_afternoon),
            hour => is_afternoon.then_some(hour)?,
        };
        time = time.with().hour(hour).build().ok()?;
    }
    let zone = match (pieces.offset_minutes.or(pieces.named_minutes), region) {
        (Some(minutes), _) => TimeZone::fixed(Offset::from_seconds(minutes * 60).ok()?),
        (None, Some(name)) => TimeZone::get(name).ok()?,
        (None, None) => TimeZone::UTC,
    };
    let parts: [Number; 3] = pieces.parts.try_into().ok()?;
    let date = Unordered { parts, separator: pieces.separator.unwrap_or(' '), time, zone };
    let order = match (parts[0].digits, pieces.month_at) {
        (4, None | Some(1)) => Order::Ymd,
        (_, Some(0)) => Order::Mdy,
        (_, Some(1)) => Order::Dmy,
        (_, Some(_)) => return None,
        (_, None) => {
            let is_date = Order::ALL.iter().any(|&order| date.in_order(order).is_some());
            return is_date.then_some(Spelling::Unordered(date));
        }
    };
    date.in_order(order).map(Spelling::Exact)
}

impl Pieces {
    /// Takes one piece from the front, and gives the tokens after it.
    fn take<'t, 'a>(&mut self, tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
        let has_date = self.parts.len() == 3;
        let has_offset = self.offset_minutes.is_some();
        let has_zone = has_offset || self.named_minutes.is_some();
        // In "10:15 05-03-2024" the dashes belong to the date.
        let may_be_offset = !has_offset && self.time.is_some() && self.parts.len() >= 2;
        match *tokens {
            [Mark(' '), Mark('-'), Digits(_), ..] if may_be_offset => {
                return self.take_offset(-1, &tokens[2..]);
            }
            [Mark('-'), Digits(_), ..] if may_be_offset && (has_date || has_zone) => {
                return self.take_offset(-1, &tokens[1..]);
            }
            [Mark('+'), Digits(_), ..] if !has_offset => return self.take_offset(1, &tokens[1..]),
            [Digits(_), ..] if self.time.is_none() && has_date => return self.take_time(tokens),
            [Digits(hour), Mark(':'), ..]
                if self.time.is_none() && hour.len() <= 2 && self.parts.len() != 1 =>
            {
                return self.take_time(tokens);
            }
            [Digits(date), ..] if date.len() == 8 && self.parts.is_empty() => {
                for part in [&date[..4], &date[4..6], &date[6..]] {
                    self.parts.push(Number::new(part)?);
                }
            }
            [Digits(digits), ..] => self.parts.push(Number::new(digits)?),
            // What follows an offset only repeats it: "+0100 (Central European Time)", "+0100 CET".
            [Mark('('), .., Mark(')')] if has_date && has_offset => return Some(&[]),
            [Word(_)] if has_date && has_offset => {}
            [Word(word), ..] => self.take_word(word)?,
            [
                Mark(
                    mark @ (' ' | '/' | '-' | '.' | ',' | ':' | '_' | '\'' | '@' | '(' | ')' | '['
                    | ']'),
                ),
                ..,
            ] => {
                if self.parts.len() == 1 {
                    self.separator.get_or_insert(mark);
                }
            }
            _ => return None,
        }
        Some(&tokens[1..])
    }

    fn take_word(&mut self, word: &str) -> Option<()> {
        if let Some(is_afternoon) = words::is_afternoon(word) {
            self.is_afternoon.replace(is_afternoon).is_none().then_some(())
        } else if let Some(minutes) = words::zone(word) {
            self.named_minutes.replace(minutes).is_none().then_some(())
        } else if let Some(month) = words::month(word) {
            self.parts.push(Number { value: month.into(), digits: 2 });
            self.month_at.replace(self.parts.len() - 1).is_none().then_some(())
        } else {
            words::is_filler(word).then_some(())
        }
    }

    /// `10:15`, `10:15:30.5`, `10.15`, `10h15`, `101530`, or the `10` of `10 pm`.
    fn take_time<'t, 'a>(&mut self, tokens: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
        let (hour, minute, second, rest) = match *tokens {
            [
                Digits(h),
                Mark(':' | '.' | '-'),
                Digits(m),
                Mark(':' | '.'),
                Digits(s),
                ref rest @ ..,
            ]
            | [Digits(h), Mark('-'), Digits(m), Mark('-'), Digits(s), ref rest @ ..] => {
                (h, m, s, rest)
            }
            [Digits(h), Mark(':' | '.') | Word("h"), Digits(m), ref rest @ ..] => (h, m, "0", rest),
            [Digits(t), ref rest @ ..] if t.len() == 6 => (&t[..2], &t[2..4], &t[4..], rest),
            [Digits(t), ref rest @ ..] if t.len() == 4 => (&t[..2], &t[2..], "0", rest),
            [Digits(h), Word("am" | "pm"), ..] | [Digits(h), Mark(' '), Word("am" | "pm"), ..] => {
                (h, "0", "0", &tokens[1..])
            }
            _ => return None,
        };
        let (nanosecond, rest) = match *rest {
            [Mark('.' | ','), Digits(fraction), ref rest @ ..] => {
                (numbers::billionths(fraction), rest)
            }
            _ => (0, rest),
        };
        // A leap second counts as the one before it.
        let second = second.parse().ok().map(|second| if second == 60 { 59 } else { second })?;
        self.time =
            Some(Time::new(hour.parse().ok()?, minute.parse().ok()?, second, nanosecond).ok()?);
        Some(rest)
    }

    /// `1`, `01`, `0100` or `01:00`, after the sign.
    fn take_offset<'t, 'a>(
        &mut self,
        sign: i32,
        tokens: &'t [Token<'a>],
    ) -> Option<&'t [Token<'a>]> {
        let (hours, minutes, rest) = match *tokens {
            [Digits(hours), Mark(':'), Digits(minutes), ref rest @ ..] => (hours, minutes, rest),
            [Digits(hours), ref rest @ ..] if hours.len() <= 2 => (hours, "0", rest),
            [Digits(both), ref rest @ ..] => {
                (&both[..both.len() - 2], &both[both.len() - 2..], rest)
            }
            _ => return None,
        };
        let hours = hours.parse().ok().filter(|hours: &i32| *hours <= 14)?;
        let minutes = minutes.parse().ok().filter(|minutes: &i32| *minutes < 60)?;
        self.offset_minutes = Some(sign * (hours * 60 + minutes));
        Some(rest)
    }
}
