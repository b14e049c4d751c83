// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {DIGITS, LOWER_CASE, Text, UPPER_CASE} from "./Text.sol";

/// @notice Matches a verbatim quote: the same whole words and numbers, ignoring typography.
library Quotation {
    using Text for bytes;
    using Text for uint256;

    uint256 internal constant MIN_BYTES = 8;
    uint256 internal constant MAX_BYTES = 1200;

    /// @dev Bounds the gas of a text that holds the quote many times, each inside a longer word.
    uint256 private constant MAX_OCCURRENCES = 4;
    /// @dev Space, double quote, ampersand, backtick, and the first bytes of every character that `_foldText` rewrites.
    uint256 private constant FOLDED =
        1 << 0x20 | 1 << 0x22 | 1 << 0x26 | 1 << 0x60 | 1 << 0xc2 | 1 << 0xca | 1 << 0xe2 | 1 << 0xe3;
    /// @dev Between two digits, these are part of the number.
    uint256 private constant NUMBER_SEPARATORS = 1 << 0x2c | 1 << 0x2e | 1 << 0x2f | 1 << 0x3a;

    /// @notice Normalizes `quote` for `appearsIn`. Returns empty bytes if it exceeds `MAX_BYTES`.
    function normalize(bytes memory quote) internal pure returns (bytes memory folded) {
        if (quote.length <= MAX_BYTES) return _foldText(quote.toSingleLine(), false).trim();
    }

    /// @dev A few letters appear in any text, so a very short quote counts only as the whole of one.
    /// @param text As `Text.toSingleLine` leaves it.
    function appearsIn(bytes memory folded, bytes memory text) internal pure returns (bool) {
        if (folded.length == 0) return false;
        bytes memory haystack = _foldText(text, false);
        if (folded.length < MIN_BYTES) return LibBytes.eq(haystack.trim(), folded);
        uint256 start = LibBytes.indexOf(haystack, folded);
        if (start == LibBytes.NOT_FOUND) return false;
        // Only non-ASCII punctuation folds differently for boundaries, and it always shortens the text.
        bytes memory tokens = haystack.length == text.length ? haystack : _foldText(text, true);
        for (uint256 i; i < MAX_OCCURRENCES && start != LibBytes.NOT_FOUND; ++i) {
            if (!_splitsToken(tokens, start) && !_splitsToken(tokens, start + folded.length)) return true;
            start = LibBytes.indexOf(haystack, folded, start + 1);
        }
        return false;
    }

    /// @dev Gives one spelling to each kind of quotation mark, dash, space, ellipsis and angle bracket, and drops soft
    /// hyphens.
    /// @param forBoundaries Keeps the same length, but writes an em dash, which separates words, as a space, and a
    /// no-break or thin space, which groups digits, as a comma.
    function _foldText(bytes memory text, bool forBoundaries) private pure returns (bytes memory out) {
        assembly ("memory-safe") {
            // The ASCII byte for the character that starts `word`, or: 0 to copy it; 1 to drop it; 2 for an em dash;
            // 3 for a grouping space; 4 for an ellipsis.
            function replace(word) -> char, length {
                length := 3
                let threeBytes := shr(232, word)
                switch byte(0, word)
                case 0xe2 {
                    if lt(threeBytes, 0xe2808b) { char := 0x20 }
                    if or(or(eq(threeBytes, 0xe28087), eq(threeBytes, 0xe28089)), eq(threeBytes, 0xe280af)) {
                        char := 3
                    }
                    if eq(threeBytes, 0xe2819f) { char := 0x20 }
                    if or(lt(sub(threeBytes, 0xe28090), 4), eq(threeBytes, 0xe28892)) { char := 0x2d }
                    if lt(sub(threeBytes, 0xe28094), 2) { char := 2 }
                    if or(
                        lt(sub(threeBytes, 0xe28098), 8),
                        or(lt(sub(threeBytes, 0xe280b2), 2), lt(sub(threeBytes, 0xe280b9), 2))
                    ) {
                        char := 0x27
                    }
                    if eq(threeBytes, 0xe280a6) { char := 4 }
                }
                case 0xe3 {
                    char := or(mul(eq(threeBytes, 0xe38080), 0x20), mul(lt(sub(threeBytes, 0xe3808c), 4), 0x27))
                }
                case 0x20 {
                    char := 0x20
                    length := 1
                }
                case 0x26 {
                    length := 4
                    char := or(mul(eq(shr(224, word), 0x266c743b), 0x3c), mul(eq(shr(224, word), 0x2667743b), 0x3e))
                }
                default {
                    let twoBytes := shr(240, word)
                    length := add(1, shr(255, word))
                    char := or(eq(twoBytes, 0xc2ad), mul(eq(twoBytes, 0xc2a0), 3))
                    if or(
                        or(eq(length, 1), eq(or(twoBytes, 0x10), 0xc2bb)),
                        or(eq(twoBytes, 0xc2b4), eq(twoBytes, 0xcabc))
                    ) {
                        char := 0x27
                    }
                }
            }

            out := mload(0x40)
            let to := add(out, 0x20)
            let end := add(add(text, 0x20), mload(text))
            // Where the output stood after its last space.
            let afterSpace := 0
            for { let from := add(text, 0x20) } lt(from, end) {} {
                let word := mload(from)
                if and(shr(byte(0, word), FOLDED), 1) {
                    let char, length := replace(word)
                    if and(gt(char, 0), iszero(gt(add(from, length), end))) {
                        from := add(from, length)
                        if or(eq(char, 0x20), eq(char, 3)) {
                            if eq(to, afterSpace) { continue }
                            afterSpace := add(to, 1)
                        }
                        if lt(char, 5) {
                            if eq(char, 1) { continue }
                            if eq(char, 4) {
                                mstore(to, "...")
                                to := add(to, 3)
                                continue
                            }
                            char := byte(add(char, shl(1, forBoundaries)), "..-  ,")
                        }
                        mstore8(to, char)
                        to := add(to, 1)
                        continue
                    }
                }
                mstore(to, word)
                to := add(to, 1)
                from := add(from, 1)
            }
            mstore(to, 0)
            mstore(out, sub(to, add(out, 0x20)))
            mstore(0x40, and(add(to, 0x3f), not(0x1f)))
        }
    }

    /// @dev Whether `index` falls inside a word or a number, or between a number and its sign.
    function _splitsToken(bytes memory text, uint256 index) private pure returns (bool) {
        if (index == 0 || index == text.length) return false;
        uint256 previous = _getPreviousIndex(text, index);
        uint256 char = text.byteAt(previous);
        if ((char == 0x2d || char == 0x2e) && text.byteAt(index).isInSet(DIGITS)) return true;
        if (_isWordCharacter(text, previous) && _isWordCharacter(text, index)) return true;
        return _joinsNeighbours(text, previous) || _joinsNeighbours(text, index);
    }

    /// @dev An apostrophe or hyphen inside a word, or a separator inside a number.
    function _joinsNeighbours(bytes memory text, uint256 index) private pure returns (bool) {
        if (index == 0) return false;
        uint256 char = text.byteAt(index);
        if (char == 0x27 || char == 0x2d) {
            return _isWordCharacter(text, _getPreviousIndex(text, index)) && _isWordCharacter(text, index + 1);
        }
        return char.isInSet(NUMBER_SEPARATORS) && text.byteAt(index - 1).isInSet(DIGITS)
            && text.byteAt(index + 1).isInSet(DIGITS);
    }

    /// @dev A digit, or a letter of a script that separates words with spaces: U+00C0 to U+0DFF, U+10A0 to U+10FF,
    /// U+1E00 to U+1FFF, and full-width digits.
    function _isWordCharacter(bytes memory text, uint256 index) private pure returns (bool) {
        uint256 first = text.byteAt(index);
        if (first < 0x80) return first.isInSet(DIGITS | LOWER_CASE | UPPER_CASE);
        uint256 threeBytes = first << 16 | text.byteAt(index + 1) << 8 | text.byteAt(index + 2);
        // The Arabic comma, semicolon, question mark and full stop, and the Devanagari dandas.
        uint256 twoBytes = threeBytes >> 8;
        if (twoBytes == 0xd88c || twoBytes | 4 == 0xd89f || twoBytes == 0xdb94 || threeBytes | 1 == 0xe0a5a5) {
            return false;
        }
        unchecked {
            return threeBytes - 0xc38000 < 0xe0b800 - 0xc38000 || threeBytes - 0xe182a0 < 0xe18400 - 0xe182a0
                || threeBytes - 0xe1b800 < 0xe20000 - 0xe1b800 || threeBytes - 0xefbc90 < 10;
        }
    }

    /// @dev The start of the character before `index`, which is not zero.
    function _getPreviousIndex(bytes memory text, uint256 index) private pure returns (uint256) {
        unchecked {
            do {
                --index;
            } while (index != 0 && text.byteAt(index) & 0xc0 == 0x80);
        }
        return index;
    }
}
