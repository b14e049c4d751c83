// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

import {DossierEntry} from "./Dossier.sol";

/// @notice One entry of an accepted dossier, without its id.
/// @param flags `Evidence.NO_EVIDENCE` and `Evidence.WAS_CITED`.
/// @param size The size of its line in a prompt, excluding the id.
struct EvidenceRecord {
    uint256 flags;
    uint256 size;
    DossierEntry entry;
}

/// @notice The stored form of accepted entries, which is read without parsing JSON.
/// @dev Each record is a 10-byte header, then the subject, date, source and text. The header has the flags, the tier
/// and the lengths of subject and date in one byte each, then the lengths of source and text and the size in two each.
library Evidence {
    /// @dev A researcher's statement that the pages do not say.
    uint256 internal constant NO_EVIDENCE = 1;
    /// @dev A seat cited the entry in an earlier round.
    uint256 internal constant WAS_CITED = 2;
    bytes internal constant NO_EVIDENCE_ID = "no-evidence";

    uint256 private constant HEADER_BYTES = 10;

    // The harness bounds every length.
    // forge-lint: disable-next-item(unsafe-typecast)
    function pack(EvidenceRecord memory record) internal pure returns (bytes memory) {
        DossierEntry memory entry = record.entry;
        uint256 header = record.flags << 72 | entry.tier << 64 | entry.subject.length << 56 | entry.date.length << 48
            | entry.source.length << 32 | entry.text.length << 16 | record.size;
        return abi.encodePacked(uint80(header), entry.subject, entry.date, entry.source, entry.text);
    }

    /// @return records Their ids are empty.
    function unpack(bytes memory packed) internal pure returns (EvidenceRecord[] memory records) {
        unchecked {
            uint256 count;
            for (uint256 offset; offset < packed.length; ++count) {
                uint256 header = _readHeader(packed, offset);
                offset += HEADER_BYTES + (header >> 56 & 0xff) + (header >> 48 & 0xff) + (header >> 32 & 0xffff)
                    + (header >> 16 & 0xffff);
            }
            records = new EvidenceRecord[](count);
            uint256 cursor;
            for (uint256 i; i < count; ++i) {
                uint256 header = _readHeader(packed, cursor);
                DossierEntry memory entry = records[i].entry;
                (records[i].flags, records[i].size, entry.tier) = (header >> 72, header & 0xffff, header >> 64 & 0xff);
                (entry.subject, cursor) = _readField(packed, cursor + HEADER_BYTES, header >> 56 & 0xff);
                (entry.date, cursor) = _readField(packed, cursor, header >> 48 & 0xff);
                (entry.source, cursor) = _readField(packed, cursor, header >> 32 & 0xffff);
                (entry.text, cursor) = _readField(packed, cursor, header >> 16 & 0xffff);
            }
        }
    }

    /// @notice Returns the entries of a merged dossier, with their ids.
    function readEntries(bytes memory packed) internal pure returns (DossierEntry[] memory entries) {
        EvidenceRecord[] memory records = unpack(packed);
        entries = new DossierEntry[](records.length);
        bool hasNoEvidence;
        for (uint256 i; i < records.length; ++i) {
            entries[i] = records[i].entry;
            entries[i].id = formatId(records[i].flags, i, hasNoEvidence);
            if (records[i].flags & NO_EVIDENCE != 0) hasNoEvidence = true;
        }
    }

    /// @notice Returns the id of the entry at `index` of a merged dossier.
    /// @param hasNoEvidence Whether an earlier entry has the flag `NO_EVIDENCE`.
    function formatId(uint256 flags, uint256 index, bool hasNoEvidence) internal pure returns (bytes memory) {
        if (flags & NO_EVIDENCE == 0) return bytes.concat("e", bytes(LibString.toString(index + 1)));
        return hasNoEvidence ? bytes.concat(NO_EVIDENCE_ID, "-2") : NO_EVIDENCE_ID;
    }

    function _readHeader(bytes memory packed, uint256 offset) private pure returns (uint256) {
        return uint256(LibBytes.load(packed, offset)) >> 176;
    }

    function _readField(bytes memory packed, uint256 start, uint256 length)
        private
        pure
        returns (bytes memory field, uint256 end)
    {
        end = start + length;
        field = LibBytes.slice(packed, start, end);
    }
}
