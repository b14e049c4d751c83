// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {JsonString} from "./JsonString.sol";
import {DIGITS, LOWER_CASE, QUOTE_AND_BACKSLASH, Text, WHITESPACE} from "./Text.sol";

/// @dev `DossierError` and `VerdictError` begin with these members, in this order.
enum JsonError {
    None,
    TooLong,
    NotUtf8,
    NotJson,
    /// A backslash escape that JSON does not have, or half of a surrogate pair.
    BadEscape,
    DuplicateKey,
    /// Past the limit on depth, on values or on the members of one object.
    TooComplex
}

enum JsonKind {
    Missing,
    /// true, false or null.
    Literal,
    Number,
    String,
    Array,
    Object
}

struct JsonValue {
    JsonKind kind;
    /// @dev The hash of the decoded name, for a member of an object.
    bytes32 key;
    /// @dev A string, decoded, or a number as written.
    bytes text;
    JsonValue[] items;
}

/// @notice A strict JSON parser whose gas is linear in the input size. It returns an error code and never reverts.
library Json {
    using Text for bytes;
    using Text for uint256;

    struct Parser {
        bytes text;
        uint256 cursor;
        JsonError errorCode;
        uint256 valueCount;
        /// @dev The items of the arrays and objects that are still open.
        JsonValue[] pending;
        uint256 pendingCount;
    }

    uint256 internal constant MAX_BYTES = 24_000;
    uint256 internal constant MAX_DEPTH = 8;
    uint256 internal constant MAX_VALUES = 256;
    uint256 internal constant MAX_MEMBERS = 16;

    uint256 private constant UNESCAPED = ~(QUOTE_AND_BACKSLASH | (1 << 0x20) - 1);

    /// @notice Reads a model's reply: the JSON object after the last `</think>`, with any prose or fence around it.
    /// @dev A second object is `NotJson` unless it repeats the first.
    function parseReply(bytes memory reply) internal pure returns (JsonError errorCode, JsonValue memory root) {
        if (reply.length > MAX_BYTES) return (JsonError.TooLong, root);
        if (!reply.isUtf8()) return (JsonError.NotUtf8, root);
        return parseAccepted(reply);
    }

    /// @notice As `parseReply`, for a reply whose size and encoding are known to be good.
    function parseAccepted(bytes memory reply) internal pure returns (JsonError, JsonValue memory root) {
        Parser memory parser = _createParser(reply);
        bytes memory text = parser.text;
        uint256 thinkingEnd = text.findEndOfLast("</think>");

        // A reply that starts with an object is read from there, so that a string in it may hold the tag.
        uint256 start = text.skip(0, WHITESPACE);
        bool startsWithObject = _isObjectStart(text, start);
        if (startsWithObject) root = _parseValue(parser, 0);
        if (!startsWithObject || parser.cursor < thinkingEnd) {
            start = _findObject(text, thinkingEnd);
            // An object inside unfinished thinking is a draft.
            if (LibBytes.slice(text, thinkingEnd, start).findEndOfLast("<think>") != 0) {
                return (JsonError.NotJson, root);
            }
            parser.cursor = start;
            root = _parseValue(parser, 0);
        }
        if (!_areLaterObjectsEqual(text, start, parser.cursor)) _setError(parser, JsonError.NotJson);
        return (parser.errorCode, root);
    }

    /// @notice Reads a file that is one JSON value and nothing else.
    /// @param text Valid UTF-8.
    function parseDocument(bytes memory text) internal pure returns (JsonError, JsonValue memory root) {
        Parser memory parser = _createParser(text);
        root = _parseValue(parser, 0);
        _skipSpace(parser);
        if (parser.cursor != parser.text.length) _setError(parser, JsonError.NotJson);
        return (parser.errorCode, root);
    }

    /// @return member Of kind `Missing` if there is none, or if `object` is not an object.
    function get(JsonValue memory object, bytes memory name) internal pure returns (JsonValue memory member) {
        bytes32 key = keccak256(name);
        JsonValue[] memory items = object.items;
        for (uint256 i; i < items.length; ++i) {
            if (items[i].key == key) return items[i];
        }
    }

    function isString(JsonValue memory value) internal pure returns (bool) {
        return value.kind == JsonKind.String;
    }

    /// @notice Returns the decoded string, or empty bytes for any other kind of value.
    function asString(JsonValue memory value) internal pure returns (bytes memory text) {
        if (value.kind == JsonKind.String) return value.text;
    }

    /// @notice Returns the items, or an empty array for any other kind of value.
    function asArray(JsonValue memory value) internal pure returns (JsonValue[] memory items) {
        if (value.kind == JsonKind.Array) return value.items;
    }

    /// @notice Parses an integer of one to nine digits. Returns `type(uint256).max`, which fails every range check, for
    /// any other value.
    function asInteger(JsonValue memory value) internal pure returns (uint256 number) {
        bytes memory digits = value.text;
        if (value.kind != JsonKind.Number || digits.length > 9 || !digits.consistsOf(DIGITS)) return type(uint256).max;
        for (uint256 i; i < digits.length; ++i) {
            number = number * 10 + digits.byteAt(i) - 0x30;
        }
    }

    function _createParser(bytes memory text) private pure returns (Parser memory parser) {
        // The copy is followed by the zero byte that `JsonString.decode` needs.
        parser.text = LibBytes.slice(text, 0);
        parser.pending = _allocateValues(MAX_VALUES);
    }

    /// @dev Only a brace before a key starts an object. Any other is prose.
    function _isObjectStart(bytes memory text, uint256 index) private pure returns (bool) {
        return text.byteAt(index) == 0x7b && text.byteAt(text.skip(index + 1, WHITESPACE)) == 0x22;
    }

    /// @return index Of the first object at or after `from`, or the text's length.
    function _findObject(bytes memory text, uint256 from) private pure returns (uint256 index) {
        uint256 whitespace = WHITESPACE;
        assembly ("memory-safe") {
            let brace := not(0)
            for { index := from } lt(index, mload(text)) { index := add(index, 1) } {
                let char := and(mload(add(add(text, 1), index)), 0xff)
                if and(shr(char, whitespace), 1) { continue }
                if and(eq(char, 0x22), gt(not(brace), 0)) {
                    index := brace
                    break
                }
                brace := or(index, sub(eq(char, 0x7b), 1))
            }
        }
    }

    /// @dev Whether each object after `end` is the one from `start` to `end`, apart from white space.
    function _areLaterObjectsEqual(bytes memory text, uint256 start, uint256 end) private pure returns (bool) {
        uint256 next = _findObject(text, end);
        if (next == text.length) return true;
        bytes memory first = _removeWhitespace(LibBytes.slice(text, start, end));
        bytes memory rest = _removeWhitespace(LibBytes.slice(text, next));
        for (uint256 index; index < rest.length; index = _findObject(rest, index + first.length)) {
            if (!LibBytes.eq(LibBytes.slice(rest, index, index + first.length), first)) return false;
        }
        return true;
    }

    /// @dev In place.
    function _removeWhitespace(bytes memory text) private pure returns (bytes memory) {
        uint256 kept = ~WHITESPACE;
        assembly ("memory-safe") {
            let to := add(text, 0x20)
            let end := add(add(text, 1), mload(text))
            for { let last := add(text, 1) } lt(last, end) { last := add(last, 1) } {
                let char := and(mload(last), 0xff)
                mstore8(to, char)
                to := add(to, and(shr(char, kept), 1))
            }
            mstore(text, sub(to, add(text, 0x20)))
        }
        return text;
    }

    function _parseValue(Parser memory parser, uint256 depth) private pure returns (JsonValue memory value) {
        uint256 first = _skipSpace(parser);
        if (++parser.valueCount > MAX_VALUES) {
            _setError(parser, JsonError.TooComplex);
        } else if (first == 0x22) {
            value.kind = JsonKind.String;
            value.text = _parseString(parser);
        } else if (first == 0x5b || first == 0x7b) {
            value.kind = first == 0x5b ? JsonKind.Array : JsonKind.Object;
            if (depth == MAX_DEPTH) _setError(parser, JsonError.TooComplex);
            else value.items = _parseItems(parser, depth + 1, first == 0x7b);
        } else if (first.isInSet(LOWER_CASE)) {
            value.kind = JsonKind.Literal;
            _parseLiteral(parser);
        } else {
            value.kind = JsonKind.Number;
            value.text = _parseNumber(parser);
        }
    }

    function _parseItems(Parser memory parser, uint256 depth, bool isObject)
        private
        pure
        returns (JsonValue[] memory items)
    {
        uint256 closingBracket = isObject ? 0x7d : 0x5d;
        uint256 base = parser.pendingCount;
        ++parser.cursor;
        if (_consumeToken(parser, closingBracket)) return items;
        do {
            bytes32 key = isObject ? _parseKey(parser, base) : bytes32(0);
            JsonValue memory item = _parseValue(parser, depth);
            if (parser.errorCode != JsonError.None) return items;
            item.key = key;
            parser.pending[parser.pendingCount++] = item;
        } while (_consumeToken(parser, 0x2c));
        if (!_consumeToken(parser, closingBracket)) _setError(parser, JsonError.NotJson);

        items = _allocateValues(parser.pendingCount - base);
        for (uint256 i; i < items.length; ++i) {
            items[i] = parser.pending[base + i];
        }
        parser.pendingCount = base;
    }

    function _parseKey(Parser memory parser, uint256 base) private pure returns (bytes32 key) {
        if (parser.pendingCount - base == MAX_MEMBERS) _setError(parser, JsonError.TooComplex);
        if (_skipSpace(parser) == 0x22) key = keccak256(_parseString(parser));
        else _setError(parser, JsonError.NotJson);
        for (uint256 i = base; i < parser.pendingCount; ++i) {
            if (parser.pending[i].key == key) _setError(parser, JsonError.DuplicateKey);
        }
        if (!_consumeToken(parser, 0x3a)) _setError(parser, JsonError.NotJson);
    }

    function _parseLiteral(Parser memory parser) private pure {
        bytes memory text = parser.text;
        if (text.hasAt(parser.cursor, "true") || text.hasAt(parser.cursor, "null")) parser.cursor += 4;
        else if (text.hasAt(parser.cursor, "false")) parser.cursor += 5;
        else _setError(parser, JsonError.NotJson);
    }

    function _parseNumber(Parser memory parser) private pure returns (bytes memory) {
        uint256 start = parser.cursor;
        _consumeOneOf(parser, 1 << 0x2d);
        if (!_consumeOneOf(parser, 1 << 0x30)) _skipDigits(parser);
        if (_consumeOneOf(parser, 1 << 0x2e)) _skipDigits(parser);
        if (_consumeOneOf(parser, 1 << 0x45 | 1 << 0x65)) {
            _consumeOneOf(parser, 1 << 0x2b | 1 << 0x2d);
            _skipDigits(parser);
        }
        return LibBytes.slice(parser.text, start, parser.cursor);
    }

    function _skipDigits(Parser memory parser) private pure {
        uint256 end = parser.text.skip(parser.cursor, DIGITS);
        if (end == parser.cursor) _setError(parser, JsonError.NotJson);
        parser.cursor = end;
    }

    function _parseString(Parser memory parser) private pure returns (bytes memory decoded) {
        bytes memory text = parser.text;
        uint256 start = parser.cursor + 1;
        uint256 end = text.skip(text.skipPlainWords(start), UNESCAPED);
        if (text.byteAt(end) == 0x22) decoded = LibBytes.slice(text, start, end);
        else (decoded, end) = JsonString.decode(text, start);

        uint256 stop = text.byteAt(end);
        if (stop == 0x22) parser.cursor = end + 1;
        else _setError(parser, stop == 0x5c ? JsonError.BadEscape : JsonError.NotJson);
    }

    function _skipSpace(Parser memory parser) private pure returns (uint256 next) {
        next = parser.text.byteAt(parser.cursor);
        if (next > 0x20) return next;
        parser.cursor = parser.text.skip(parser.cursor, WHITESPACE);
        return parser.text.byteAt(parser.cursor);
    }

    function _consumeToken(Parser memory parser, uint256 char) private pure returns (bool consumed) {
        consumed = _skipSpace(parser) == char;
        if (consumed) ++parser.cursor;
    }

    function _consumeOneOf(Parser memory parser, uint256 set) private pure returns (bool consumed) {
        consumed = parser.text.byteAt(parser.cursor).isInSet(set);
        if (consumed) ++parser.cursor;
    }

    /// @dev Keeps the first error, and moves the cursor to the end so that parsing stops.
    function _setError(Parser memory parser, JsonError errorCode) private pure {
        if (parser.errorCode == JsonError.None) parser.errorCode = errorCode;
        parser.cursor = parser.text.length;
    }

    /// @dev An array whose slots are written before they are read. `new` would build a value for each.
    function _allocateValues(uint256 count) private pure returns (JsonValue[] memory slots) {
        uint256[] memory words = new uint256[](count);
        assembly ("memory-safe") {
            slots := words
        }
    }
}
