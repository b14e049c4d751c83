// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {ANGLE_BRACKETS, QUOTE_AND_BACKSLASH, Text} from "./Text.sol";

/// @notice Escapes text for a prompt, and measures its escaped size.
/// @dev Prompts enclose each text in tags. Escaped text has no angle brackets, so it cannot close its tag. Ampersands
/// are unchanged, which makes `escapePlain` idempotent: a quote matches in either form.
library Escape {
    using Text for bytes;

    /// @dev Every byte that `escapeChat` rewrites.
    uint256 internal constant CHAT_SPECIALS = ANGLE_BRACKETS | QUOTE_AND_BACKSLASH | (1 << 0x20) - 1;

    bytes internal constant SECRET_NAME = "LLM_PROVIDER";

    /// @dev Tab, line feed, quote and backslash, which JSON writes in two bytes.
    uint256 private constant SHORT_ESCAPES = 1 << 0x09 | 1 << 0x0a | 1 << 0x22 | 1 << 0x5c;

    /// @notice Escapes `text` for an agent's plain-text prompt.
    function escapePlain(bytes memory text) internal pure returns (bytes memory) {
        return _escape(text, ANGLE_BRACKETS);
    }

    /// @notice Escapes `text` as `escapePlain` does, and then as the content of a JSON string.
    function escapeChat(bytes memory text) internal pure returns (bytes memory) {
        return _escape(text, CHAT_SPECIALS);
    }

    function getPlainSize(bytes memory text) internal pure returns (uint256) {
        return _getSize(text, ANGLE_BRACKETS);
    }

    function getChatSize(bytes memory text) internal pure returns (uint256) {
        return _getSize(text, CHAT_SPECIALS);
    }

    /// @notice Returns `text` on one line, truncated at a character boundary so that its `escapeChat` size is at most
    /// `maxBytes`.
    function truncateLine(bytes memory text, uint256 maxBytes) internal pure returns (bytes memory) {
        bytes memory line = text.toSingleLine();
        uint256 end;
        unchecked {
            for (uint256 size; end < line.length; ++end) {
                uint256 char = line.byteAt(end);
                size += CHAT_SPECIALS >> char & 1 == 1 ? 1 + getEscapeOverhead(char) : 1;
                if (size > maxBytes) break;
            }
            while (line.byteAt(end) & 0xc0 == 0x80) --end;
        }
        return LibBytes.slice(line, 0, end).trim();
    }

    /// @notice Checks whether `text` contains `SECRET_NAME`. Ritual substitutes that name in an agent's prompt, which
    /// would let the secret's owner edit the prompt.
    function containsSecretName(bytes memory text) internal pure returns (bool) {
        return LibBytes.contains(text, SECRET_NAME);
    }

    /// @notice Returns the number of bytes that `escapeChat` adds for one of `CHAT_SPECIALS`.
    function getEscapeOverhead(uint256 special) internal pure returns (uint256 added) {
        assembly ("memory-safe") {
            added := sub(sub(5, shl(2, and(shr(special, SHORT_ESCAPES), 1))), shl(1, eq(or(special, 2), 0x3e)))
        }
    }

    function _getSize(bytes memory text, uint256 specials) private pure returns (uint256 size) {
        size = text.length;
        unchecked {
            for (uint256 i = text.skip(text.skipPlainWords(0), ~specials); i < text.length; ++i) {
                uint256 char;
                assembly ("memory-safe") {
                    char := byte(0, mload(add(add(text, 0x20), i)))
                }
                if (specials >> char & 1 == 1) size += getEscapeOverhead(char);
            }
        }
    }

    function _escape(bytes memory text, uint256 specials) private pure returns (bytes memory out) {
        if (text.skip(text.skipPlainWords(0), ~specials) == text.length) return text;
        assembly ("memory-safe") {
            // The result grows in free memory, and is allocated once its length is known.
            out := mload(0x40)
            let to := add(out, 0x20)
            let end := add(add(text, 1), mload(text))
            for { let last := add(text, 1) } lt(last, end) { last := add(last, 1) } {
                let char := and(mload(last), 0xff)
                if iszero(and(shr(char, specials), 1)) {
                    mstore8(to, char)
                    to := add(to, 1)
                    continue
                }
                if and(shr(char, SHORT_ESCAPES), 1) {
                    if lt(char, 0x20) { char := byte(sub(char, 0x09), "tn") }
                    mstore(to, shl(240, or(0x5c00, char)))
                    to := add(to, 2)
                    continue
                }
                if gt(char, 0x1f) {
                    mstore(to, "&lt;")
                    if eq(char, 0x3e) { mstore(to, "&gt;") }
                    to := add(to, 4)
                    continue
                }
                mstore(to, "\\u00")
                mstore8(add(to, 4), byte(shr(4, char), "01"))
                mstore8(add(to, 5), byte(and(char, 0xf), "0123456789abcdef"))
                to := add(to, 6)
            }
            mstore(to, 0)
            mstore(out, sub(to, add(out, 0x20)))
            mstore(0x40, and(add(to, 0x3f), not(0x1f)))
        }
    }
}
