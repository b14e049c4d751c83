// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DynamicBufferLib} from "solady/utils/DynamicBufferLib.sol";

import {Dossier, DossierEntry} from "../libraries/Dossier.sol";
import {Evidence, EvidenceRecord} from "../libraries/Evidence.sol";

/// @notice Merges a round's two dossiers with the entries that earlier rounds cited.
/// @dev The three are queues. The one that has supplied the fewest bytes goes next, with a tie broken by hash, and
/// offers its first entry on the subject that it has supplied least often. So neither a researcher nor a subject can
/// crowd out another.
library Merge {
    using DynamicBufferLib for DynamicBufferLib.DynamicBuffer;

    /// @param key Equal for duplicates. It covers all that a judge or a court checks, so that a copy with another date,
    /// subject or page cannot displace the original.
    /// @param subjectCount How many entries on this subject its queue has supplied.
    struct Candidate {
        EvidenceRecord record;
        bytes32 key;
        bytes32 subjectKey;
        uint256 subjectCount;
        bool isAvailable;
    }

    /// @param offer Its next candidate, which is unavailable if it has none that fits.
    struct Queue {
        Candidate[] candidates;
        uint256 suppliedBytes;
        Candidate offer;
    }

    /// @param idBytes The size of the next id: for an ordinary entry, then for one flagged `NO_EVIDENCE`.
    struct Output {
        DynamicBufferLib.DynamicBuffer packed;
        uint256 count;
        uint256 remainingBytes;
        uint256[2] idBytes;
    }

    /// @param packed The previous merged dossier, then the two new ones, in the form of `Evidence`.
    /// @param citedMask The entries of the previous merged dossier that its round cited.
    function merge(bytes[3] calldata packed, uint256 citedMask, uint256 totalBytes)
        internal
        pure
        returns (bytes memory)
    {
        Queue[3] memory queues;
        for (uint256 i; i < queues.length; ++i) {
            queues[i].candidates = _readCandidates(packed[i], i == 0 ? citedMask : type(uint256).max, i == 0);
        }
        Output memory output;
        (output.remainingBytes, output.idBytes) =
        (totalBytes, [Evidence.formatId(0, 0, false).length, Evidence.NO_EVIDENCE_ID.length]);
        while (output.count < Dossier.MAX_ENTRIES) {
            Queue memory next = queues[0];
            for (uint256 i; i < queues.length; ++i) {
                _updateOffer(queues[i], output);
                if (_precedes(queues[i], next)) next = queues[i];
            }
            Candidate memory taken = next.offer;
            if (!taken.isAvailable) break;
            if (_removeDuplicates(queues[0], taken)) taken.record.flags |= Evidence.WAS_CITED;
            _removeDuplicates(queues[1], taken);
            _removeDuplicates(queues[2], taken);
            _append(output, taken.record);
        }
        return output.packed.data;
    }

    function _readCandidates(bytes memory packed, uint256 citedMask, bool isCarried)
        private
        pure
        returns (Candidate[] memory candidates)
    {
        EvidenceRecord[] memory records = Evidence.unpack(packed);
        candidates = new Candidate[](records.length);
        for (uint256 i; i < records.length; ++i) {
            (uint256 flags, DossierEntry memory entry) = (records[i].flags, records[i].entry);
            bool isNoEvidence = flags & Evidence.NO_EVIDENCE != 0;
            bool wasCited = flags & Evidence.WAS_CITED != 0 || citedMask >> i & 1 == 1;
            candidates[i] = Candidate({
                record: records[i],
                key: keccak256(
                    abi.encode(isNoEvidence, entry.tier, entry.subject, entry.date, entry.source, entry.text)
                ),
                subjectKey: keccak256(entry.subject),
                subjectCount: 0,
                // An earlier round's silence says nothing about the pages as they are now.
                isAvailable: wasCited && !(isCarried && isNoEvidence)
            });
        }
    }

    function _updateOffer(Queue memory queue, Output memory output) private pure {
        Candidate memory none;
        (queue.offer, none.subjectCount) = (none, type(uint256).max);
        for (uint256 i; i < queue.candidates.length && queue.offer.subjectCount != 0; ++i) {
            Candidate memory candidate = queue.candidates[i];
            if (!candidate.isAvailable || candidate.subjectCount >= queue.offer.subjectCount) continue;
            if (_getLineSize(output, candidate.record) <= output.remainingBytes) queue.offer = candidate;
        }
    }

    function _precedes(Queue memory queue, Queue memory other) private pure returns (bool) {
        if (!queue.offer.isAvailable || !other.offer.isAvailable) return queue.offer.isAvailable;
        if (queue.suppliedBytes != other.suppliedBytes) return queue.suppliedBytes < other.suppliedBytes;
        return queue.offer.key < other.offer.key;
    }

    /// @return isHeld Whether `queue` held `taken`, which then counts as supplied by it.
    function _removeDuplicates(Queue memory queue, Candidate memory taken) private pure returns (bool isHeld) {
        Candidate[] memory candidates = queue.candidates;
        for (uint256 i; i < candidates.length; ++i) {
            Candidate memory candidate = candidates[i];
            if (candidate.key == taken.key && candidate.isAvailable) (candidate.isAvailable, isHeld) = (false, true);
        }
        if (!isHeld) return false;
        queue.suppliedBytes += taken.record.size;
        for (uint256 i; i < candidates.length; ++i) {
            if (candidates[i].subjectKey == taken.subjectKey) ++candidates[i].subjectCount;
        }
    }

    function _append(Output memory output, EvidenceRecord memory record) private pure {
        output.remainingBytes -= _getLineSize(output, record);
        output.packed.p(Evidence.pack(record));
        output.idBytes[0] = Evidence.formatId(0, ++output.count, false).length;
        if (record.flags & Evidence.NO_EVIDENCE != 0) {
            output.idBytes[1] = Evidence.formatId(record.flags, 0, true).length;
        }
    }

    function _getLineSize(Output memory output, EvidenceRecord memory record) private pure returns (uint256) {
        return record.size + output.idBytes[record.flags & Evidence.NO_EVIDENCE];
    }
}
