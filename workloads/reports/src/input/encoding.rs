//! Decodes UTF-8, UTF-16 and Windows-1252, and makes every line end `\n`.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use memchr::memchr_iter;

/// Decodes one file. Its choices depend on where blocks end, so blocks have a fixed size.
pub struct Decoder {
    utf16: Option<encoding_rs::Decoder>,
    /// A byte-order mark vouches for UTF-8.
    marked: bool,
    /// UTF-8 characters beyond ASCII so far.
    valid: u64,
    /// Bytes so far that are no part of a UTF-8 character.
    invalid: u64,
    /// Places so far, in blocks that are not UTF-8, where three high bytes follow one another.
    high_runs: u64,
    after_return: bool,
}

impl Decoder {
    pub fn new(head: &[u8]) -> Self {
        let mark = Encoding::for_bom(head).map(|(encoding, _)| encoding);
        let utf16 = match mark {
            Some(encoding) => [UTF_16LE, UTF_16BE].into_iter().find(|&known| known == encoding),
            None => unmarked_utf16(head),
        };
        Self {
            utf16: utf16.map(Encoding::new_decoder_with_bom_removal),
            marked: mark.is_some(),
            valid: 0,
            invalid: 0,
            high_runs: 0,
            after_return: false,
        }
    }

    /// The encoding, as far as the file has shown it.
    pub fn name(&self) -> &'static str {
        match &self.utf16 {
            Some(decoder) => decoder.encoding().name(),
            None if self.is_legacy() => "Windows-1252",
            None => "UTF-8",
        }
    }

    /// Whether the file has both UTF-8 characters and bytes that are not.
    pub fn is_mixed(&self) -> bool {
        self.invalid > 0 && (self.valid > 0 || self.marked)
    }

    /// Western text has its accented letters among ASCII ones. Other alphabets, in their legacy
    /// encodings, have whole words of high bytes, however much ASCII the format puts around them.
    pub fn seems_another_alphabet(&self) -> bool {
        self.is_legacy() && 4 * self.high_runs > self.invalid
    }

    /// ASCII reads the same either way, so this can wait for the first other byte, however late.
    fn is_legacy(&self) -> bool {
        !self.marked && self.invalid > self.valid
    }

    /// Moves `bytes` to the end of `text`, but for a last character that is not whole yet.
    pub fn decode(&mut self, bytes: &mut Vec<u8>, is_last: bool, text: &mut String) {
        let mut used = bytes.len();
        if let Some(decoder) = &mut self.utf16 {
            // A unit of two bytes gives at most three, and one may be left from the last block.
            let mut block = String::with_capacity(2 * used + 16);
            let _ = decoder.decode_to_string(bytes, &mut block, is_last);
            self.append(&block, text);
        } else {
            used -= if is_last { 0 } else { unfinished(bytes) };
            self.decode_bytes(&bytes[..used], text);
        }
        bytes.drain(..used);
    }

    fn decode_bytes(&mut self, bytes: &[u8], text: &mut String) {
        let legacy = |bytes| WINDOWS_1252.decode_without_bom_handling(bytes).0;
        if let Some(block) =
            encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes)
        {
            self.valid += characters(&block);
            if !self.is_legacy() {
                return self.append(&block, text);
            }
        } else {
            let is_high = |run: &&[u8]| run.iter().all(|&byte| byte > 0xa0);
            self.high_runs += bytes.windows(3).filter(is_high).count() as u64;
            for chunk in bytes.utf8_chunks() {
                self.valid += characters(chunk.valid());
                self.invalid += chunk.invalid().len() as u64;
            }
        }
        if self.is_legacy() {
            return self.append(&legacy(bytes), text);
        }
        for chunk in bytes.utf8_chunks() {
            self.append(chunk.valid(), text);
            self.append(&legacy(chunk.invalid()), text);
        }
    }

    fn append(&mut self, block: &str, text: &mut String) {
        if block.is_empty() {
            return;
        }
        let mut start = usize::from(self.after_return && block.starts_with('\n'));
        for at in memchr_iter(b'\r', block.as_bytes()) {
            text.push_str(&block[start..at]);
            text.push('\n');
            start = at + 1 + usize::from(block[at + 1..].starts_with('\n'));
        }
        text.push_str(&block[start..]);
        self.after_return = block.ends_with('\r');
    }
}

/// The characters beyond ASCII. They are counted in bytes, of which a vector adds many at once.
fn characters(text: &str) -> u64 {
    let count = |bytes: &[u8]| bytes.iter().fold(0, |count, &byte| count + u8::from(byte >= 0xc0));
    text.as_bytes().chunks(128).map(|bytes| u64::from(count(bytes))).sum()
}

/// Every export starts mostly in ASCII, which UTF-16 pads with a zero on one side.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let units = || head.chunks_exact(2).take(256);
    let little = units().filter(|unit| unit[0] != 0 && unit[1] == 0).count();
    let big = units().filter(|unit| unit[0] == 0 && unit[1] != 0).count();
    let (most, least) = (little.max(big), little.min(big));
    (most >= 4 * least.max(1) && 16 * most >= units().count()).then_some(if little > big {
        UTF_16LE
    } else {
        UTF_16BE
    })
}

/// How many bytes at the end begin a UTF-8 character without finishing it.
fn unfinished(bytes: &[u8]) -> usize {
    let last_three = bytes.iter().rev().take(3).zip(1..);
    match last_three.into_iter().find(|(byte, _)| byte.leading_ones() != 1) {
        Some((lead, present)) if lead.leading_ones() as usize > present => present,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_blocks(bytes: &[u8], size: usize) -> String {
        let mut decoder = Decoder::new(bytes);
        let (mut waiting, mut text) = (Vec::new(), String::new());
        for block in bytes.chunks(size) {
            waiting.extend(block);
            decoder.decode(&mut waiting, false, &mut text);
        }
        decoder.decode(&mut waiting, true, &mut text);
        text
    }

    #[test]
    fn characters_and_line_ends_survive_every_block_boundary() {
        let text = "id,title\r\n1,é€😀\r2,\r\r\n\nx\r";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for size in 1..12 {
            assert_eq!(in_blocks(text.as_bytes(), size), "id,title\n1,é€😀\n2,\n\n\nx\n");
            assert_eq!(in_blocks(&utf16, size), "id,title\n1,é€😀\n2,\n\n\nx\n");
            assert_eq!(in_blocks(b"caf\xe9 \x93x\x94 \xe9", size), "café “x” é");
        }
    }

    #[test]
    fn the_majority_decides_between_utf8_and_windows_1252() {
        assert_eq!(in_blocks(b"\xc3\xa9 \xc3\xa8 \xe9", 64), "é è é");
        assert_eq!(in_blocks(b"\xe9 \xe8 \xc9\x94", 64), "é è É”");
    }
}
