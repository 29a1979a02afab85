//! The stretch of a file's text that is in memory.

use super::archive::Plain;
use super::encoding::Decoder;
use super::{Source, foreign};
use crate::ReadError;

const BLOCK: usize = 256 << 10;

/// Text that grows at its end, and is taken away from its start.
pub struct Window<'a> {
    plain: Plain<'a>,
    decoder: Decoder,
    undecoded: Vec<u8>,
    text: String,
    at_end: bool,
    /// Held back until the text before it is used up, so that errors come in file order.
    failure: Option<ReadError>,
}

impl<'a> Window<'a> {
    /// Opens a source and reads its first block.
    pub fn open(source: &Source<'a>) -> Result<Self, ReadError> {
        let mut plain = Plain::open(source)?;
        let mut undecoded = Vec::new();
        let outcome = plain.read(&mut undecoded, BLOCK);
        if let Some(fault) = foreign::recognise(&undecoded) {
            return Err(ReadError::File { file: source.name.clone(), fault });
        }
        let decoder = Decoder::new(&undecoded);
        let mut window =
            Self { plain, decoder, undecoded, text: String::new(), at_end: false, failure: None };
        window.accept(outcome);
        // So short a text may be misjudged, and the failure is the likelier cause of any fault.
        window.failure.take().map_or(Ok(window), Err)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the text reaches the end of the file.
    pub fn at_end(&self) -> bool {
        self.at_end
    }

    /// Reads whole blocks until the text has grown by `bytes`, or the file ends.
    pub fn extend(&mut self, bytes: usize) -> Result<(), ReadError> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let goal = self.text.len() + bytes.max(1);
        while self.text.len() < goal && !self.at_end && self.failure.is_none() {
            let outcome = self.plain.read(&mut self.undecoded, BLOCK);
            self.accept(outcome);
        }
        Ok(())
    }

    fn accept(&mut self, outcome: Result<usize, ReadError>) {
        match outcome {
            Ok(count) => self.at_end = count < BLOCK,
            Err(failure) => self.failure = Some(failure),
        }
        self.decoder.decode(&mut self.undecoded, self.at_end, &mut self.text);
    }

    /// Gives away the first `length` bytes. The rest moves into `spare`, whose memory is reused.
    pub fn take(&mut self, length: usize, mut spare: String) -> String {
        spare.clear();
        spare.push_str(&self.text[length..]);
        self.text.truncate(length);
        std::mem::replace(&mut self.text, spare)
    }

    pub fn compression(&self) -> &'static str {
        self.plain.compression
    }

    pub fn encoding(&self) -> &'static str {
        self.decoder.name()
    }

    pub fn seems_another_alphabet(&self) -> bool {
        self.decoder.seems_another_alphabet()
    }

    pub fn mixes_encodings(&self) -> bool {
        self.decoder.is_mixed()
    }
}
