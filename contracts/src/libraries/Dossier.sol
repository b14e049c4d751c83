// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {DossierError} from "../interfaces/IHarness.sol";
import {Escape} from "./Escape.sol";
import {Json, JsonValue} from "./Json.sol";
import {Source} from "./Source.sol";
import {DIGITS, LOWER_CASE, Text, UPPER_CASE} from "./Text.sol";

/// @notice One piece of evidence.
struct DossierEntry {
    bytes id;
    bytes subject;
    uint256 tier;
    /// @dev On one line, so that it cannot pass for a second entry.
    bytes text;
    bytes source;
    /// @dev The page's date as YYYY-MM-DD, or empty.
    bytes date;
}

/// @notice Parses an investigator's dossier, and renders its entries as lines of the judge's prompt.
library Dossier {
    using Json for JsonValue;
    using Text for bytes;

    uint256 internal constant MAX_ENTRIES = 32;
    uint256 internal constant MAX_ID_BYTES = 16;
    /// @dev The bytes of a line, excluding id, date, subject, host and text.
    uint256 internal constant LINE_OVERHEAD = 20;

    uint256 private constant DATE_BYTES = 10;
    uint256 private constant ID_BYTES = DIGITS | LOWER_CASE | UPPER_CASE | 1 << 0x2d | 1 << 0x5f;

    function getItems(JsonValue memory root) internal pure returns (JsonValue[] memory) {
        return root.get("entries").asArray();
    }

    function parseEntry(JsonValue memory item) internal pure returns (DossierEntry memory) {
        return DossierEntry({
            id: item.get("id").asString(),
            subject: item.get("subject").asString(),
            tier: item.get("tier").asInteger(),
            text: item.get("text").asString().toSingleLine(),
            source: item.get("source").asString(),
            date: _parseDate(item.get("date").asString())
        });
    }

    /// @notice Checks the rules that depend on neither the market nor the other entries.
    function validateEntry(DossierEntry memory entry) internal pure returns (DossierError) {
        if (entry.id.length == 0 || entry.id.length > MAX_ID_BYTES || !entry.id.consistsOf(ID_BYTES)) {
            return DossierError.BadId;
        }
        if (entry.tier == 0 || entry.tier > 3) return DossierError.BadTier;
        if (entry.text.length == 0) return DossierError.NoText;
        return Source.isUrl(entry.source) ? DossierError.None : DossierError.BadSource;
    }

    /// @notice Renders `entry` for a chat message. The judge cannot fetch pages, so only the source's host is included.
    function renderLine(DossierEntry memory entry) internal pure returns (bytes memory) {
        return bytes.concat(
            entry.id,
            " | tier ",
            // forge-lint: disable-next-line(unsafe-typecast)
            bytes32("0123")[entry.tier],
            entry.date.length == 0 ? entry.date : bytes.concat(", ", entry.date),
            " | ",
            Escape.escapeChat(entry.subject),
            " | ",
            Source.getHost(entry.source),
            " | ",
            Escape.escapeChat(entry.text),
            "\\n"
        );
    }

    /// @notice Returns the length of `renderLine(entry)`, to which `DossierLimits` applies.
    function getLineSize(DossierEntry memory entry) internal pure returns (uint256) {
        return LINE_OVERHEAD + entry.id.length + Escape.getChatSize(entry.subject) + Source.getHost(entry.source).length
            + Escape.getChatSize(entry.text) + (entry.date.length == 0 ? 0 : DATE_BYTES + 2);
    }

    /// @return date The YYYY-MM-DD that starts `text`, or nothing. A model's "unknown" must not cost the dossier.
    function _parseDate(bytes memory text) private pure returns (bytes memory date) {
        if (text.skip(0, DIGITS) != 4 || text.skip(5, DIGITS) != 7 || text.skip(8, DIGITS) != DATE_BYTES) return date;
        uint256 month = text.byteAt(5) << 8 | text.byteAt(6);
        uint256 day = text.byteAt(8) << 8 | text.byteAt(9);
        bool isInRange = month >= 0x3031 && month <= 0x3132 && day >= 0x3031 && day <= 0x3331;
        if (isInRange && text[4] == "-" && text[7] == "-") return LibBytes.slice(text, 0, DATE_BYTES);
    }
}
