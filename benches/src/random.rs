//! Random streams that are named by numbers, so that any part of a tracker can be made alone.

/// SplitMix64. Its floating-point functions are `libm`'s, which agree on every platform.
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(0).child(seed)
    }

    /// A separate stream, the same for the same `name`.
    pub fn child(self, name: u64) -> Self {
        Self(Self(self.0 ^ Self(name).bits()).bits())
    }

    /// A separate stream, so that what it is used for does not shift later draws from this one.
    pub fn fork(&mut self) -> Self {
        Self(self.bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Uniform, strictly between 0 and 1.
    pub fn unit(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// Uniform, from 0 up to but not including `end`.
    pub fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.bits()) * end as u128) >> 64) as usize
    }

    /// An exponential count.
    pub fn count(&mut self, mean: f64) -> usize {
        (-mean * libm::log(self.unit())) as usize
    }

    /// A Zipf-Mandelbrot rank: `r` or more with probability `(1 + r / scale)^(-1 / tail)`.
    pub fn rank(&mut self, scale: f64, tail: f64) -> u64 {
        (scale * (libm::exp(-tail * libm::log(self.unit())) - 1.0)) as u64
    }
}
