// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Blob} from "../libraries/Blob.sol";
import {Terms} from "../types/Terms.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";

/// @notice The stored form of `Terms`: a 60-byte header, then the texts between ASCII separators.
/// @dev Code costs 200 gas a byte, and ABI padding would triple the size. `Prompts.checkTerms` rejects both
/// separators and empty lists, so `unpack` undoes `pack`.
library TermsCodec {
    uint256 private constant HEADER_BYTES = 60;
    /// @dev Byte 50 of the header. Protocol 1's question starts at that offset, and cannot hold a control character.
    bytes1 private constant PROTOCOL_MARKER = 0x02;
    bytes1 private constant FIELD = "\x1e";
    bytes1 private constant ITEM = "\x1f";

    function pack(Terms calldata terms) internal pure returns (bytes memory packed) {
        packed = abi.encodePacked(
            terms.frameworkId,
            terms.resolutionTime,
            terms.disputeWindow,
            terms.feeBps,
            terms.cliType,
            terms.maxTurns,
            terms.maxTokens
        );
        packed =
            abi.encodePacked(packed, PROTOCOL_MARKER, terms.researchDelay, terms.poolClosesAt, terms.earlyResolution);
        packed = abi.encodePacked(packed, terms.question, FIELD, terms.criteria);
        packed = _append(packed, terms.topic);
        packed = _append(packed, _join(terms.outcomes));
        packed = _append(packed, _join(terms.sourceAllowlist));
        packed = _append(packed, terms.dossierPathPrefix);
        packed = _append(packed, _join(terms.dossierSubjects));
        packed = _append(packed, terms.model);
    }

    // Each cast cuts one field out of the header.
    // forge-lint: disable-start(unsafe-typecast)
    function unpack(bytes memory packed) internal pure returns (Terms memory terms) {
        bytes32 numbers;
        (terms.frameworkId, numbers) = abi.decode(packed, (bytes32, bytes32));
        terms.resolutionTime = uint32(bytes4(numbers));
        terms.disputeWindow = uint32(bytes4(numbers << 32));
        terms.feeBps = uint16(bytes2(numbers << 64));
        terms.cliType = uint16(bytes2(numbers << 80));
        terms.maxTurns = uint16(bytes2(numbers << 96));
        terms.maxTokens = uint32(bytes4(numbers << 112));
        terms.researchDelay = uint32(bytes4(numbers << 152));
        terms.poolClosesAt = uint32(bytes4(numbers << 184));
        terms.earlyResolution = bytes1(numbers << 216) != 0;

        string[] memory fields = _split(string(LibBytes.slice(packed, HEADER_BYTES)), FIELD);
        terms.question = fields[0];
        terms.criteria = fields[1];
        terms.topic = fields[2];
        terms.outcomes = _split(fields[3], ITEM);
        terms.sourceAllowlist = _split(fields[4], ITEM);
        terms.dossierPathPrefix = fields[5];
        terms.dossierSubjects = _split(fields[6], ITEM);
        terms.model = fields[7];
    }

    /// @notice Reads two times from the stored terms at `pointer`, without copying the texts.
    function readClosingTimes(address pointer) internal view returns (uint32 closesAt, uint32 poolClosesAt) {
        bytes32 numbers = bytes32(Blob.read(pointer, 32, HEADER_BYTES));
        return (uint32(bytes4(numbers)), uint32(bytes4(numbers << 184)));
    }

    // forge-lint: disable-end(unsafe-typecast)

    /// @notice Returns the question, topic, outcomes and subjects of `packed`, between the same separators.
    function getSearchText(bytes memory packed) internal pure returns (bytes memory) {
        // The offset of each field after the question.
        uint256[7] memory starts;
        uint256 offset = HEADER_BYTES;
        for (uint256 i; i < starts.length; ++i) {
            starts[i] = offset = LibBytes.indexOfByte(packed, FIELD, offset) + 1;
        }
        return bytes.concat(
            LibBytes.slice(packed, HEADER_BYTES, starts[0]),
            LibBytes.slice(packed, starts[1], starts[3]),
            LibBytes.slice(packed, starts[5], starts[6] - 1)
        );
    }

    /// @dev `LibString.split` tests one byte at a time, which costs 3M gas for the longest terms.
    function _split(string memory text, bytes1 separator) private pure returns (string[] memory parts) {
        uint256 count;
        for (uint256 start; start <= bytes(text).length; start = _findPartEnd(text, separator, start) + 1) {
            ++count;
        }
        parts = new string[](count);
        uint256 offset;
        for (uint256 i; i < count; ++i) {
            uint256 end = _findPartEnd(text, separator, offset);
            parts[i] = string(LibBytes.slice(bytes(text), offset, end));
            offset = end + 1;
        }
    }

    /// @return end The index of the first `separator` at or after `start`, or the length of `text`.
    function _findPartEnd(string memory text, bytes1 separator, uint256 start) private pure returns (uint256 end) {
        end = LibBytes.indexOfByte(bytes(text), separator, start);
        if (end > bytes(text).length) end = bytes(text).length;
    }

    function _append(bytes memory packed, string memory field) private pure returns (bytes memory) {
        return abi.encodePacked(packed, FIELD, field);
    }

    function _join(string[] calldata items) private pure returns (string memory joined) {
        joined = items[0];
        for (uint256 i = 1; i < items.length; ++i) {
            joined = string(abi.encodePacked(joined, ITEM, items[i]));
        }
    }
}
