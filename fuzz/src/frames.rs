//! Opens and seals triage's checked, compressed frames, so that changes get past their checksums.

use crate::seeds::zstd;

const HASH_BYTES: usize = 16;

/// What each frame holds, if the bytes are a run of frames.
pub fn open(mut bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut frames = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let packed;
        (packed, bytes) =
            rest.get(HASH_BYTES..)?.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        frames.push(zstd::decode_all(packed).ok()?);
    }
    Some(frames)
}

/// Reverses [`open`], with other bytes for one frame.
pub fn seal(frames: &[Vec<u8>], changed: usize, bytes: &[u8]) -> Vec<u8> {
    let mut sealed = Vec::new();
    for (at, frame) in frames.iter().enumerate() {
        let packed = zstd(if at == changed { bytes } else { frame });
        sealed.extend((packed.len() as u64).to_le_bytes());
        sealed.extend(&blake3::hash(&packed).as_bytes()[..HASH_BYTES]);
        sealed.extend(packed);
    }
    sealed
}
