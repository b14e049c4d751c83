// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {Invisible} from "./Invisible.sol";

// A set of bytes is a word in which bit N stands for the byte N.
uint256 constant CONTROLS = (1 << 0x20) - 1 | 1 << 0x7f;
uint256 constant WHITESPACE = 1 << 0x20 | 1 << 0x09 | 1 << 0x0a | 1 << 0x0d;
uint256 constant DIGITS = ((1 << 10) - 1) << 0x30;
uint256 constant HEX_DIGITS = DIGITS | 0x3f << 0x41 | 0x3f << 0x61;
uint256 constant UPPER_CASE = ((1 << 26) - 1) << 0x41;
uint256 constant LOWER_CASE = ((1 << 26) - 1) << 0x61;
uint256 constant ASCII = (1 << 0x80) - 1;
uint256 constant ANGLE_BRACKETS = 1 << 0x3c | 1 << 0x3e;
uint256 constant QUOTE_AND_BACKSLASH = 1 << 0x22 | 1 << 0x5c;

/// @notice Byte-level reading of untrusted text. Nothing here reverts.
/// @dev Written in assembly because a checked index costs several times as much per byte.
library Text {
    uint256 private constant ONES = 0x0101010101010101010101010101010101010101010101010101010101010101;

    /// @return char Zero past the end.
    function byteAt(bytes memory text, uint256 index) internal pure returns (uint256 char) {
        assembly ("memory-safe") {
            if lt(index, mload(text)) { char := byte(0, mload(add(add(text, 0x20), index))) }
        }
    }

    /// @dev The caller keeps `index` inside `text`.
    function setByte(bytes memory text, uint256 index, uint256 char) internal pure {
        assembly ("memory-safe") {
            mstore8(add(add(text, 0x20), index), char)
        }
    }

    function isInSet(uint256 char, uint256 set) internal pure returns (bool) {
        return set >> char & 1 == 1;
    }

    /// @return index Of the first byte at or after `from` that is not in `set`, or the text's length.
    function skip(bytes memory text, uint256 from, uint256 set) internal pure returns (uint256 index) {
        assembly ("memory-safe") {
            // `last` points to the word that ends with the current byte, so one mask extracts that byte.
            let first := add(text, 1)
            let end := add(first, mload(text))
            let last := add(first, from)
            for {} and(lt(last, end), shr(and(mload(last), 0xff), set)) {} { last := add(last, 1) }
            index := sub(last, first)
        }
    }

    function consistsOf(bytes memory text, uint256 set) internal pure returns (bool) {
        return skip(text, 0, set) == text.length;
    }

    /// @notice Checks whether `word`, of at most 32 bytes, occurs at `index`.
    function hasAt(bytes memory text, uint256 index, bytes memory word) internal pure returns (bool found) {
        assembly ("memory-safe") {
            let length := mload(word)
            if iszero(gt(add(index, length), mload(text))) {
                let difference := xor(mload(add(add(text, 0x20), index)), mload(add(word, 0x20)))
                found := iszero(shr(sub(256, shl(3, length)), difference))
            }
        }
    }

    /// @dev The caller keeps `length` within the text.
    function hashPrefix(bytes memory text, uint256 length) internal pure returns (bytes32 digest) {
        assembly ("memory-safe") {
            digest := keccak256(add(text, 0x20), length)
        }
    }

    /// @notice Searches backwards for `word`, of 1 to 32 bytes, testing 32 positions at a time.
    /// @return end The index just after its last occurrence, or zero if there is none.
    function findEndOfLast(bytes memory text, bytes memory word) internal pure returns (uint256 end) {
        assembly ("memory-safe") {
            let length := mload(word)
            let low := mul(ONES, 0x7f)
            // Byte N of `matches`, from the right, stands for an occurrence that ends at `limit` - N.
            for { let limit := mload(text) } iszero(slt(limit, length)) { limit := sub(limit, 32) } {
                let matches := not(low)
                for { let i := 0 } mul(lt(i, length), matches) { i := add(i, 1) } {
                    let char := and(mload(add(word, sub(length, i))), 0xff)
                    let difference := xor(mload(add(text, sub(limit, i))), mul(ONES, char))
                    matches := and(matches, not(or(add(and(difference, low), low), difference)))
                }
                if matches {
                    for { end := limit } iszero(and(matches, 0x80)) { matches := shr(8, matches) } {
                        end := sub(end, 1)
                    }
                    // Such a match starts in whatever precedes the text in memory.
                    if slt(end, length) { end := 0 }
                    break
                }
            }
        }
    }

    function trim(bytes memory text) internal pure returns (bytes memory) {
        uint256 start = skip(text, 0, WHITESPACE);
        uint256 end = text.length;
        unchecked {
            while (end > start && isInSet(byteAt(text, end - 1), WHITESPACE)) --end;
        }
        return LibBytes.slice(text, start, end);
    }

    /// @notice A copy with no invisible character, a space for each control character, and none at either end.
    /// @param text Valid UTF-8.
    function toSingleLine(bytes memory text) internal pure returns (bytes memory) {
        bytes memory line = Invisible.remove(text);
        uint256 controls = CONTROLS;
        uint256 from = skipPlainWords(line, 0);
        assembly ("memory-safe") {
            let end := add(add(line, 1), mload(line))
            for { let last := add(add(line, 1), from) } lt(last, end) { last := add(last, 1) } {
                if and(shr(and(mload(last), 0xff), controls), 1) { mstore8(add(last, 31), 0x20) }
            }
        }
        return trim(line);
    }

    /// @notice Skips 32-byte words of printable ASCII that contain none of `"`, `\`, `<`, `>` and `_`.
    /// @dev A fast path before `offset`: most prose contains none of these bytes.
    function skipPlainWords(bytes memory text, uint256 from) internal pure returns (uint256 index) {
        assembly ("memory-safe") {
            // Each term sets the high bit of a byte that is: over 0x7e, under 0x20, or equal to the one named.
            for { index := from } lt(add(index, 31), mload(text)) { index := add(index, 32) } {
                let word := mload(add(add(text, 0x20), index))
                let marks := or(or(word, add(word, ONES)), sub(word, mul(ONES, 0x20)))
                marks := or(marks, sub(xor(word, mul(ONES, 0x22)), ONES))
                marks := or(marks, sub(xor(word, mul(ONES, 0x5c)), ONES))
                marks := or(marks, sub(xor(word, mul(ONES, 0x5f)), ONES))
                marks := or(marks, sub(xor(or(word, mul(ONES, 0x02)), mul(ONES, 0x3e)), ONES))
                if and(marks, mul(ONES, 0x80)) { break }
            }
        }
    }

    /// @notice Whether the text is the shortest encoding of a series of Unicode scalar values.
    function isUtf8(bytes memory text) internal pure returns (bool valid) {
        assembly ("memory-safe") {
            let cursor := add(text, 0x20)
            let end := add(cursor, mload(text))
            // What lies past the end is read too. It can only complete a character, which then ends too late.
            for {} lt(cursor, end) {} {
                let word := mload(cursor)
                if iszero(shr(255, word)) {
                    cursor := add(cursor, 1)
                    if and(word, mul(ONES, 0x80)) { continue }
                    cursor := add(cursor, 31)
                    if gt(cursor, end) { cursor := end }
                    continue
                }
                let four := shr(224, word)
                if and(eq(and(four, 0xe0c00000), 0xc0800000), gt(four, 0xc2000000)) {
                    cursor := add(cursor, 2)
                    continue
                }
                if eq(and(four, 0xf0c0c000), 0xe0808000) {
                    let surrogate := eq(and(four, 0xffe00000), 0xeda00000)
                    if or(lt(four, 0xe0a00000), surrogate) { break }
                    cursor := add(cursor, 3)
                    continue
                }
                if or(xor(and(four, 0xf8c0c0c0), 0xf0808080), or(lt(four, 0xf0900000), gt(four, 0xf4900000))) {
                    break
                }
                cursor := add(cursor, 4)
            }
            valid := eq(cursor, end)
        }
    }
}
