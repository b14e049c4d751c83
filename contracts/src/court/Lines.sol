// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {Escape} from "../libraries/Escape.sol";
import {Source} from "../libraries/Source.sol";
import {Text} from "../libraries/Text.sol";
import {Line, LineKind, QuotableText} from "../types/Record.sol";

/// @notice Labels, measures and renders the lines of a record.
library Lines {
    using Text for bytes;

    uint256 private constant MAX_HOST_BYTES = 60;
    /// @dev A context line is searched in windows, which bounds the gas of one search. They overlap by the maximum size
    /// of a quote.
    uint256 private constant WINDOW_BYTES = 3600;
    uint256 private constant WINDOW_STRIDE = 2400;

    function formatLabel(bytes memory id, LineKind kind, bytes memory origin) internal pure returns (bytes memory) {
        bytes memory name = kind == LineKind.Argument
            ? bytes("argument")
            : kind == LineKind.Evidence ? bytes("evidence") : bytes("context");
        return bytes.concat(id, " | ", name, " | ", origin, " | ");
    }

    /// @dev A long host keeps its end, which names its owner.
    function formatHost(bytes memory url) internal pure returns (bytes memory host) {
        host = Source.getHost(url);
        if (host.length > MAX_HOST_BYTES) return LibBytes.slice(host, host.length - MAX_HOST_BYTES);
    }

    /// @notice Renders `line` for a chat message.
    function render(Line memory line) internal pure returns (bytes memory) {
        return bytes.concat(
            line.label,
            line.isStartCut ? bytes("... ") : bytes(""),
            Escape.escapeChat(line.text),
            line.isEndCut ? bytes(" ...\\n") : bytes("\\n")
        );
    }

    /// @notice Returns the rendered size of each of `lines`, none of which is cut, and their sum.
    function measure(Line[] memory lines) internal pure returns (uint256[] memory sizes, uint256 total) {
        sizes = new uint256[](lines.length);
        for (uint256 i; i < lines.length; ++i) {
            sizes[i] = lines[i].label.length + Escape.getChatSize(lines[i].text) + 2;
            total += sizes[i];
        }
    }

    /// @notice Returns the texts of the evidence among `lines` and, with `allowsContext`, the windows of the context.
    function toQuotableTexts(Line[] memory lines, bool allowsContext)
        internal
        pure
        returns (QuotableText[] memory texts)
    {
        uint256 count;
        for (uint256 i; i < lines.length; ++i) {
            count += 1 + lines[i].text.length / WINDOW_STRIDE;
        }
        texts = new QuotableText[](count);
        count = 0;
        for (uint256 i; i < lines.length; ++i) {
            Line memory line = lines[i];
            if (line.kind == LineKind.Evidence) {
                texts[count++] = QuotableText(line.text, _parseSubmissionNumber(line.label));
            } else if (line.kind == LineKind.Context && allowsContext) {
                count = _addWindows(line, texts, count);
            }
        }
        assembly ("memory-safe") {
            mstore(texts, count)
        }
    }

    /// @notice Divides `total` between items in proportion to their weights. An item that needs less than its share
    /// leaves the rest to the others.
    /// @param weights One byte for each item.
    function allocate(uint256[] memory sizes, bytes32 weights, uint256 total)
        internal
        pure
        returns (uint256[] memory shares)
    {
        shares = new uint256[](sizes.length);
        uint256 weightSum;
        for (uint256 i; i < sizes.length; ++i) {
            weightSum += uint8(weights[i]);
        }
        uint256 satisfiedMask;
        for (bool hasChanged = true; hasChanged;) {
            hasChanged = false;
            for (uint256 i; i < sizes.length; ++i) {
                if (satisfiedMask >> i & 1 == 1) continue;
                shares[i] = total * uint8(weights[i]) / weightSum;
                if (sizes[i] > shares[i]) continue;
                (shares[i], hasChanged) = (sizes[i], true);
                satisfiedMask |= 2 ** i;
                total -= sizes[i];
                weightSum -= uint8(weights[i]);
            }
        }
    }

    /// @return The number of `texts` in use, of which `count` were before the call.
    function _addWindows(Line memory line, QuotableText[] memory texts, uint256 count) private pure returns (uint256) {
        bytes memory text = line.text;
        for (uint256 start; start == 0 || start + WINDOW_BYTES - WINDOW_STRIDE < text.length; start += WINDOW_STRIDE) {
            QuotableText memory window = texts[count++];
            window.submissionNumber = _parseSubmissionNumber(line.label);
            window.text =
                LibBytes.slice(text, _floorToCharacter(text, start), _floorToCharacter(text, start + WINDOW_BYTES));
        }
        return count;
    }

    function _floorToCharacter(bytes memory text, uint256 index) private pure returns (uint256) {
        while (text.byteAt(index) & 0xc0 == 0x80) --index;
        return index;
    }

    /// @return number 12 for the label of exhibit `x12.3`, and zero for a label that is not an exhibit's.
    function _parseSubmissionNumber(bytes memory label) private pure returns (uint32 number) {
        if (!label.hasAt(0, "x")) return 0;
        for (uint256 i = 1; label[i] != "."; ++i) {
            number = number * 10 + uint8(label[i]) - 0x30;
        }
    }
}
