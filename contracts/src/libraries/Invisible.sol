// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice Characters that a model reads and a person cannot see.
/// @dev Joiners, direction marks and variation selectors are part of scripts and emoji, so one is kept where it
/// touches a visible non-ASCII character. In assembly, because a reply can be nothing but such characters.
library Invisible {
    uint256 private constant HIGH_BITS = 0x8080808080808080808080808080808080808080808080808080808080808080;
    /// @dev The first bytes of every character that `remove` may drop.
    uint256 private constant LEAD_BYTES =
        1 << 0xc2 | 1 << 0xcd | 1 << 0xd8 | 1 << 0xe1 | 1 << 0xe2 | 1 << 0xe3 | 1 << 0xef | 1 << 0xf0 | 1 << 0xf3;

    /// @param text Valid UTF-8.
    function occursIn(bytes memory text) internal pure returns (bool) {
        return remove(text).length != text.length;
    }

    /// @notice A copy without invisible characters. The line separators among them become spaces.
    /// @param text Valid UTF-8.
    function remove(bytes memory text) internal pure returns (bytes memory out) {
        assembly ("memory-safe") {
            // `char` is the UTF-8 bytes, left-aligned in four. 0: visible; 1: kept beside a visible non-ASCII
            // character; 2: removed; 3: a line separator.
            function classify(char) -> kind {
                switch shr(24, char)
                case 0xc2 { if lt(char, 0xc2a00000) { kind := add(2, eq(char, 0xc2850000)) } }
                case 0xe2 {
                    char := shr(8, char)
                    if gt(char, 0xe281af) { leave }
                    if or(or(eq(char, 0xe2808b), lt(sub(char, 0xe280aa), 5)), gt(char, 0xe2819f)) { kind := 2 }
                    if lt(sub(char, 0xe2808c), 4) { kind := 1 }
                    if lt(sub(char, 0xe280a8), 2) { kind := 3 }
                }
                case 0xe3 { kind := shl(1, eq(char, 0xe385a400)) }
                case 0xd8 { kind := eq(char, 0xd89c0000) }
                case 0xcd { kind := shl(1, eq(char, 0xcd8f0000)) }
                case 0xe1 {
                    char := shr(8, char)
                    kind := lt(sub(char, 0xe1a08b), 5)
                    if or(lt(sub(char, 0xe1859f), 2), lt(sub(char, 0xe19eb4), 2)) { kind := 2 }
                }
                case 0xef {
                    char := shr(8, char)
                    kind := lt(sub(char, 0xefb880), 16)
                    if or(or(eq(char, 0xefbbbf), eq(char, 0xefbea0)), lt(sub(char, 0xefbfb9), 3)) { kind := 2 }
                }
                case 0xf0 { kind := shl(1, lt(sub(char, 0xf09d85b3), 8)) }
                case 0xf3 {
                    if eq(shr(16, char), 0xf3a0) {
                        kind := sub(2, and(gt(char, 0xf3a083ff), lt(char, 0xf3a087b0)))
                    }
                }
            }

            out := mload(0x40)
            let to := add(out, 0x20)
            let end := add(add(text, 0x20), mload(text))
            // 0 after any other character, 1 after a visible non-ASCII one, or else the length of a copied joiner
            // that only the next character can justify.
            let state := 0
            for { let from := add(text, 0x20) } lt(from, end) {} {
                let word := mload(from)
                if iszero(and(shr(byte(0, word), LEAD_BYTES), 1)) {
                    // Copies bytes up to the next one in `LEAD_BYTES`.
                    if and(gt(state, 1), iszero(shr(255, word))) { to := sub(to, state) }
                    for {} gt(lt(from, end), and(shr(byte(0, word), LEAD_BYTES), 1)) { word := mload(from) } {
                        mstore(to, word)
                        let step := 1
                        if iszero(and(word, HIGH_BITS)) { step := add(1, mul(31, lt(add(from, 31), end))) }
                        from := add(from, step)
                        to := add(to, step)
                    }
                    state := shr(255, mload(sub(from, 1)))
                    continue
                }

                let length := add(add(2, gt(byte(0, word), 0xdf)), gt(byte(0, word), 0xef))
                let kind := classify(and(shr(224, word), shl(sub(32, shl(3, length)), 0xffffffff)))
                from := add(from, length)
                if iszero(kind) {
                    mstore(to, word)
                    to := add(to, length)
                    state := 1
                    continue
                }
                if gt(state, 1) { to := sub(to, state) }
                mstore(to, word)
                state := mul(length, and(eq(kind, 1), iszero(eq(state, 1))))
                if eq(kind, 3) { mstore8(to, 0x20) }
                to := add(to, add(mul(length, eq(kind, 1)), eq(kind, 3)))
            }
            if gt(state, 1) { to := sub(to, state) }
            mstore(to, 0)
            mstore(out, sub(to, add(out, 0x20)))
            mstore(0x40, and(add(to, 0x3f), not(0x1f)))
        }
    }
}
