// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice Decodes the escapes of a JSON string.
/// @dev In assembly, because a reply can be nothing but escapes and must still fit in a callback's gas.
library JsonString {
    /// @dev Control characters, the quote and the backslash.
    uint256 private constant SPECIAL = (1 << 0x20) - 1 | 1 << 0x22 | 1 << 0x5c;
    /// @dev Quote, slash and backslash, which stand for themselves after a backslash.
    uint256 private constant VERBATIM = 1 << 0x22 | 1 << 0x2f | 1 << 0x5c;
    /// @dev Byte N is what the letter 0x60 + N stands for after a backslash, or zero.
    bytes32 private constant LETTERS = 0x0000080000000c000000000000000a0000000d00090000000000000000000000;
    uint256 private constant HEX = 0x3ff << 0x30 | 0x3f << 0x41 | 0x3f << 0x61;

    /// @param text Followed in memory by a zero byte, as `LibBytes.slice` leaves it, so no read passes its end.
    /// @param start Just after the opening quote.
    /// @return decoded What comes before `end`.
    /// @return end Of the closing quote, a control character, the backslash of a bad escape, or the text.
    function decode(bytes memory text, uint256 start) internal pure returns (bytes memory decoded, uint256 end) {
        assembly ("memory-safe") {
            // The four hex digits of the `\uXXXX` that starts `word`. Over 0xffff if it starts with anything else.
            function codeUnit(word) -> unit {
                let a := byte(2, word)
                let b := byte(3, word)
                let c := byte(4, word)
                let d := byte(5, word)
                let digits := and(and(shr(a, HEX), shr(b, HEX)), and(shr(c, HEX), shr(d, HEX)))
                let four := shr(208, word)
                four := add(and(four, 0x0f0f0f0f), mul(9, and(shr(6, four), 0x01010101)))
                four := and(or(shr(4, four), four), 0x00ff00ff)
                unit := and(or(shr(8, four), four), 0xffff)
                if iszero(and(digits, eq(shr(240, word), 0x5c75))) { unit := 0x10000 }
            }

            function putUtf8(to, scalar) -> next {
                mstore8(to, scalar)
                next := add(to, 1)
                if lt(scalar, 0x80) { leave }
                let trailing := add(1, add(gt(scalar, 0x7ff), gt(scalar, 0xffff)))
                let groups := or(and(scalar, 0x3f), and(shl(2, scalar), 0x3f00))
                groups := or(or(groups, 0x808080), and(shl(4, scalar), 0x3f0000))
                mstore(next, shl(sub(256, shl(3, trailing)), groups))
                mstore8(to, or(shr(trailing, 0xff80), shr(mul(6, trailing), scalar)))
                next := add(next, trailing)
            }

            // The result grows in free memory, and is allocated once its length is known.
            decoded := mload(0x40)
            let to := add(decoded, 0x20)
            let from := add(add(text, 0x20), start)
            for {} 1 {} {
                let word := mload(from)
                let char := byte(0, word)
                if iszero(and(shr(char, SPECIAL), 1)) {
                    mstore8(to, char)
                    to := add(to, 1)
                    from := add(from, 1)
                    continue
                }
                if xor(char, 0x5c) { break }

                char := byte(1, word)
                char := or(mul(char, and(shr(char, VERBATIM), 1)), byte(sub(char, 0x60), LETTERS))
                if char {
                    mstore8(to, char)
                    to := add(to, 1)
                    from := add(from, 2)
                    continue
                }

                char := codeUnit(word)
                if gt(char, 0xffff) { break }
                if eq(shr(11, char), 0x1b) {
                    let low := codeUnit(shl(48, word))
                    if or(gt(char, 0xdbff), xor(shr(10, low), 0x37)) { break }
                    char := add(0x10000, or(shl(10, and(char, 0x3ff)), and(low, 0x3ff)))
                    from := add(from, 6)
                }
                to := putUtf8(to, char)
                from := add(from, 6)
            }
            end := sub(from, add(text, 0x20))
            mstore(to, 0)
            mstore(decoded, sub(to, add(decoded, 0x20)))
            mstore(0x40, and(add(to, 0x3f), not(0x1f)))
        }
    }
}
