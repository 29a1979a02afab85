//! The subsequence step in general registers, which have an add-with-carry that vectors lack.
#![allow(unsafe_code)]

/// `state = (state + (state & mask) + carry) | (state & !mask)` over limbs from the lowest.
/// Gives the carry out.
#[inline(always)]
pub(crate) fn subsequence_step<const N: usize>(
    state: &mut [u64; N],
    mask: &[u64],
    mut carry: bool,
) -> bool {
    for (limb, &mask) in state.iter_mut().zip(mask) {
        let matched = *limb & mask;
        let (sum, carried) = limb.carrying_add(matched, carry);
        carry = carried;
        *limb = in_register(sum | (*limb & !mask));
    }
    carry
}

/// Keeps the compiler from vectorising the steps around `value`, which halves their speed.
#[inline(always)]
fn in_register(value: u64) -> u64 {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is only a comment.
    let value = unsafe {
        let mut value = value;
        std::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags));
        value
    };
    value
}
