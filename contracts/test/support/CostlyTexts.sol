// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibString} from "solady/utils/LibString.sol";

import {JudgingTestBase} from "./JudgingTestBase.sol";

/// @notice Builds the dossiers and answers that cost the most gas, from one repeated unit of text.
abstract contract CostlyTexts is JudgingTestBase {
    uint256 internal constant UNIT_COUNT = 9;

    /// @notice Builds an accepted dossier of 32 entries and `storedBytes`, whose lines fit `lineBytes`.
    function _createCostlyDossier(uint256 unitIndex, uint256 lineBytes, uint256 storedBytes)
        internal
        pure
        returns (bytes memory)
    {
        (string memory unit, uint256 renderedBytes) = _getUnit(unitIndex);
        uint256 count = Math.min((lineBytes / 32 - 52) / renderedBytes, (storedBytes / 32 - 102) / bytes(unit).length);
        string memory entries;
        // The entries differ, so that the merge keeps them all.
        for (uint256 i = 10; i < 42; ++i) {
            string memory number = LibString.toString(i);
            string memory entry = _createEntries(1, string.concat("123456789", LibString.repeat(unit, count), number));
            entries = string.concat(entries, i == 10 ? "" : ",", _replace(entry, "e10", string.concat("e", number)));
        }
        // With plain ASCII text, the spare bytes go to long URLs instead.
        if (LibString.eq(unit, "x")) {
            entries = _replace(
                entries, "/pedri", LibString.repeat("/%20", Math.min(1 + (storedBytes / 32 - 102 - count) / 4, 45))
            );
        }
        return _pad(string(_createDossier(entries)), unit, storedBytes);
    }

    /// @notice Builds an answer of `size` bytes that fails the last check, with `QuoteNotFound`.
    function _createCostlyAnswer(uint256 unitIndex, uint256 size) internal pure returns (bytes memory) {
        (string memory unit,) = _getUnit(unitIndex);
        return _pad(_createAnswerCitingAll(), unit, size);
    }

    function _getUnit(uint256 index) private pure returns (string memory unit, uint256 renderedBytes) {
        string[9] memory units = ["\\n", "\\f", "\\u00e9", unicode"aé", '\\"', "<", "x", "\u200c", unicode"’"];
        uint8[9] memory rendered = [1, 1, 2, 3, 2, 4, 1, 1, 3];
        return (units[index], rendered[index]);
    }

    /// @dev Cites every entry, beside nearly as many values as are allowed. Each entry holds the quote, but cut.
    function _createAnswerCitingAll() private pure returns (string memory) {
        string memory citations = '"dossier://e1"';
        for (uint256 id = 2; id <= 32; ++id) {
            citations = string.concat(citations, ',"dossier://e', LibString.toString(id), '"');
        }
        string memory answer =
            _replace(_replace(ANSWER, '"dossier://e1"', citations), "412 progressive passes", "12345678");
        return _replace(answer, "{", string.concat('{"y":[', LibString.repeat("-0.0e+0,", 210), "0],"));
    }

    /// @dev Adds a member that no rule reads, so that the text is accepted at the largest size.
    function _pad(string memory object, string memory unit, uint256 size) private pure returns (bytes memory) {
        if (bytes(object).length + 7 > size) return bytes(object);
        string memory padding = LibString.repeat(unit, (size - bytes(object).length - 7) / bytes(unit).length);
        return bytes(string.concat('{"x":"', padding, '",', LibString.slice(object, 1)));
    }
}
