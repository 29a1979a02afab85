//! The bytes of a workload's states, parameters and notes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Failure;

/// Encodes a workload's state, parameters or note.
pub fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Failure> {
    postcard::to_stdvec(value)
        .map_err(|error| Failure::Fatal(format!("a job's state cannot be encoded: {error}.")))
}

/// Reverses [`encode`].
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    postcard::from_bytes(bytes)
        .map_err(|error| Failure::Fatal(format!("a job's state is damaged: {error}.")))
}

/// Decodes the pair `(version, value)`, and refuses any other version before it reads the value.
pub fn decode_versioned<T: DeserializeOwned>(version: u32, bytes: &[u8]) -> Result<T, Failure> {
    match decode::<u32>(bytes)? {
        found if found == version => decode::<(u32, T)>(bytes).map(|(_, value)| value),
        found => Err(Failure::Fatal(format!(
            "this job's state has version {found}, and this release reads {version}. \
             Submit the job again."
        ))),
    }
}

/// The failure for stored data that does not decode.
pub fn damaged(what: &str) -> Failure {
    Failure::Fatal(format!("{what} is damaged. Submit the job again."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_version_is_refused_whatever_follows_it() {
        let bytes = encode(&(2u32, "text", 7u8)).unwrap();
        assert_eq!(decode_versioned(2, &bytes), Ok(("text".to_owned(), 7u8)));
        let refusal = decode_versioned::<[u64; 9]>(3, &bytes).unwrap_err().to_string();
        assert!(refusal.contains("has version 2, and this release reads 3"), "{refusal}");
    }
}
