//! Porter's stemming algorithm as published in 1980, without its author's later changes.
//!
//! In each step only the longest suffix that matches is tried, so the tables list a suffix before
//! any shorter one that it ends with.

type Rules = &'static [(&'static str, &'static str)];

const STEP_1A: Rules = &[("sses", "ss"), ("ies", "i"), ("ss", "ss"), ("s", "")];

#[rustfmt::skip]
const STEP_2: Rules = &[
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("abli", "able"), ("alli", "al"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"),
    ("ization", "ize"), ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"),
    ("fulness", "ful"), ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"),
];

#[rustfmt::skip]
const STEP_3: Rules = &[
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];

#[rustfmt::skip]
const STEP_4: Rules = &[
    ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""), ("ible", ""),
    ("ant", ""), ("ement", ""), ("ment", ""), ("ent", ""), ("ion", ""), ("ou", ""), ("ism", ""),
    ("ate", ""), ("iti", ""), ("ous", ""), ("ive", ""), ("ize", ""),
];

/// The stem of a word of lower-case ASCII letters.
pub(crate) fn stem(word: &str) -> String {
    let mut word = word.to_owned();
    replace(&mut word, STEP_1A, |_, _| true);
    step_1b(&mut word);
    replace(&mut word, &[("y", "i")], |stem, _| has_vowel(stem));
    replace(&mut word, STEP_2, |stem, _| measure(stem) > 0);
    replace(&mut word, STEP_3, |stem, _| measure(stem) > 0);
    replace(&mut word, STEP_4, |stem, suffix| {
        measure(stem) > 1 && (suffix != "ion" || stem.ends_with(['s', 't']))
    });
    replace(&mut word, &[("e", "")], |stem, _| match measure(stem) {
        0 => false,
        1 => !ends_in_short_syllable(stem),
        _ => true,
    });
    if word.ends_with("ll") && measure(&word) > 1 {
        word.pop();
    }
    word
}

/// Removes "ed" and "ing", and mends the stem.
fn step_1b(word: &mut String) {
    if word.ends_with("eed") {
        replace(word, &[("eed", "ee")], |stem, _| measure(stem) > 0);
    } else if replace(word, &[("ed", ""), ("ing", "")], |stem, _| has_vowel(stem)) {
        if ends_in_double_consonant(word) {
            if !word.ends_with(['l', 's', 'z']) {
                word.pop();
            }
        } else if ["at", "bl", "iz"].iter().any(|suffix| word.ends_with(suffix))
            || (measure(word) == 1 && ends_in_short_syllable(word))
        {
            word.push('e');
        }
    }
}

/// Applies the first rule that matches if `allowed(stem, suffix)`, and says whether it did.
#[inline(always)] // Each table then becomes comparisons with constants.
fn replace(word: &mut String, rules: Rules, allowed: impl Fn(&str, &str) -> bool) -> bool {
    let last = word.as_bytes().last();
    let matches = |suffix: &str| suffix.as_bytes().last() == last && word.ends_with(suffix);
    let Some((suffix, replacement)) = rules.iter().find(|(suffix, _)| matches(suffix)) else {
        return false;
    };
    let stem = word.len() - suffix.len();
    let apply = allowed(&word[..stem], suffix);
    if apply {
        word.truncate(stem);
        word.push_str(replacement);
    }
    apply
}

/// Whether each letter is a vowel. A "y" is one after a consonant.
fn vowels(word: &str) -> impl Iterator<Item = bool> {
    word.bytes().scan(true, |vowel, letter| {
        *vowel = matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u') || (letter == b'y' && !*vowel);
        Some(*vowel)
    })
}

fn has_vowel(word: &str) -> bool {
    vowels(word).any(|vowel| vowel)
}

/// Porter's m: how often a consonant follows a vowel.
fn measure(word: &str) -> usize {
    let mut previous = false;
    vowels(word).filter(|&vowel| std::mem::replace(&mut previous, vowel) && !vowel).count()
}

fn ends_in_double_consonant(word: &str) -> bool {
    matches!(word.as_bytes(), [.., a, b] if a == b) && vowels(word).last() == Some(false)
}

/// Consonant, vowel, consonant, the last not "w", "x" or "y".
fn ends_in_short_syllable(word: &str) -> bool {
    word.len() >= 3
        && !word.ends_with(['w', 'x', 'y'])
        && vowels(word).skip(word.len() - 3).eq([false, true, false])
}

#[cfg(test)]
mod tests {
    /// A word or two for each rule. NLTK's `ORIGINAL_ALGORITHM` mode gives the same stems.
    const STEMS: &str = "
        classes:class queries:queri pass:pass bugs:bug is:i speed:speed agreed:agre logged:log
        red:red string:string crashing:crash updated:updat enabled:enabl resized:resiz running:run
        installing:instal missed:miss buzzing:buzz failing:fail saving:save fixing:fix copy:copi
        try:try keys:kei operational:oper optional:option frequency:frequenc redundancy:redund
        optimizer:optim probably:probabl manually:manual currently:current rarely:rare
        previously:previous initialization:initi validation:valid simulator:simul minimalism:minim
        responsiveness:respons usefulness:us seriousness:serious locality:local sensitivity:sensit
        visibility:visibl duplicate:duplic iterative:iter normalize:normal electricity:electr
        identical:ident successful:success darkness:dark removal:remov performance:perform
        reference:refer container:contain dynamic:dynam scrollable:scrollabl accessible:access
        redundant:redund replacement:replac alignment:align different:differ selection:select
        opinion:opinion mechanism:mechan activate:activ security:secur continuous:continu
        recursive:recurs customize:custom release:releas rate:rate close:close uninstall:uninstal
        roll:roll possibly:possibli technology:technologi dying:dy yyyy:yyyi";

    #[test]
    fn each_rule_applies() {
        for (word, stem) in STEMS.split_whitespace().filter_map(|pair| pair.split_once(':')) {
            assert_eq!(super::stem(word), stem, "{word}");
        }
    }
}
