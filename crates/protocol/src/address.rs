//! Parses an account's address as a user types or pastes it.

use alloy_primitives::Address;

/// Why [`parse_address`] rejected a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    /// The text is not 20 bytes of hexadecimal.
    #[error("An address is 0x and 40 hexadecimal digits.")]
    Malformed,
    /// The text is in mixed case, and is not the address's EIP-55 form.
    #[error("This address fails its checksum. Copy it again.")]
    Checksum,
}

/// Verifies the checksum of an address in mixed case. One in a single case carries none.
pub fn parse_address(text: &str) -> Result<Address, AddressError> {
    let text = text.trim();
    let address: Address = text.parse().map_err(|_| AddressError::Malformed)?;
    let digits = &text[text.len() - 40..];
    let is_mixed_case =
        digits.contains(|c: char| c.is_ascii_lowercase()) && digits.contains(|c: char| c.is_ascii_uppercase());
    if is_mixed_case && !address.to_string().ends_with(digits) { Err(AddressError::Checksum) } else { Ok(address) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mixed_case_is_checksummed() {
        let text = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
        for form in [format!(" {text}\r\n"), text.to_lowercase(), text[2..].to_uppercase()] {
            assert_eq!(parse_address(&form).unwrap().to_string(), text);
        }
        assert_eq!(parse_address(&text.replace('A', "a")), Err(AddressError::Checksum));
        assert_eq!(parse_address(&text[..41]), Err(AddressError::Malformed));
    }
}
