//! The digest that baselines and fingerprints store.

/// 64-bit FNV-1a, in hexadecimal. Baselines store it, so it must never change.
pub(crate) fn digest(text: &str) -> String {
    format!(
        "{:016x}",
        text.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}
