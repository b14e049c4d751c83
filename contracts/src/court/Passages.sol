// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {Blob} from "../libraries/Blob.sol";
import {Escape} from "../libraries/Escape.sol";
import {Text} from "../libraries/Text.sol";
import {Line, LineKind, SECTION_COUNT, Section} from "../types/Record.sol";
import {Lines} from "./Lines.sol";

/// @notice The size limits of a case's record, in bytes after escaping.
struct RecordLimits {
    /// @dev The record and the cited entries in a panel's prompt.
    uint32 panel;
    /// @dev The passages in one extraction's prompt.
    uint32 extraction;
    /// @dev The size of the cited entries before any is shortened.
    uint32 cited;
}

/// @notice Holds the texts of each case as passages, and reduces them to what a panel's prompt can hold.
/// @dev Each `Section` is a queue. An extraction takes passages from its head and appends those that a model ranks
/// highest, so every passage is read before any is dropped, and a kept passage is verbatim by construction.
abstract contract Passages {
    using SafeCastLib for uint256;
    using Text for bytes;

    struct Passage {
        /// @dev A blob: a label followed by a text. `start` and `end` are offsets into it.
        address document;
        uint8 labelLength;
        uint16 start;
        uint16 end;
        /// @dev An upper bound of the bytes that the passage takes in a prompt.
        uint16 size;
        LineKind kind;
        bool isLast;
    }

    struct Queue {
        uint32 head;
        uint32 tail;
        /// @dev The sum of the sizes from `head` to `tail`.
        uint32 size;
        /// @dev The `tail`, `size` and share of the prompt at the start of the current pass.
        uint32 passEnd;
        uint32 passSize;
        uint32 share;
    }

    /// @notice The input of one extraction, and the maximum size of its output.
    struct Chunk {
        Section section;
        uint32 start;
        uint32 end;
        uint32 limit;
    }

    struct Record {
        RecordLimits limits;
        Queue[SECTION_COUNT] queues;
        mapping(uint256 index => Passage)[SECTION_COUNT] passages;
        Chunk[] chunks;
        /// @dev The last passage that `splitDocument` has appended. Its `document` is zero if no text remains.
        Passage splitCursor;
        Section splitSection;
    }

    uint256 private constant MAX_PASSAGE_BYTES = 240;
    /// @dev A passage's number, the marks of its cuts, and its line break.
    uint256 private constant PASSAGE_OVERHEAD = 16;
    /// @dev Bounds the number of passages in a prompt, and so the gas of building it.
    uint256 private constant MIN_PASSAGE_SIZE = 100;
    /// @dev Bounds the gas of `splitDocument`.
    uint256 private constant MAX_SPLIT_PASSAGES = 48;
    /// @dev An extraction that is not the section's last keeps at least this fraction of a full input.
    uint256 private constant REDUCTION_FACTOR = 4;
    /// @dev The weight of each `Section`, then that of the cited entries.
    bytes32 private constant WEIGHTS = hex"05010202010106";
    uint256 private constant SENTENCE_ENDS = 1 << 0x21 | 1 << 0x2e | 1 << 0x3f;

    mapping(uint256 caseId => Record) private _records;

    modifier onlyClerk() {
        _requireClerk();
        _;
    }

    /// @notice Stores a text, which `splitDocument` then appends to a section.
    /// @param caseId The case's id.
    /// @param section The section to append to.
    /// @param kind What a quote from the text can support.
    /// @param label The start of each of its lines.
    /// @param text Valid UTF-8. It is stored on one line.
    function addDocument(uint256 caseId, Section section, LineKind kind, bytes calldata label, bytes calldata text)
        external
        onlyClerk
    {
        Record storage record = _records[caseId];
        (record.splitCursor, record.splitSection) = (_writeDocument(kind, label, text), section);
    }

    /// @notice Appends the next passages of the text that `addDocument` has stored.
    /// @param caseId The case's id.
    /// @return hasSplit False if none remained.
    function splitDocument(uint256 caseId) external onlyClerk returns (bool hasSplit) {
        Record storage record = _records[caseId];
        Passage memory passage = record.splitCursor;
        if (passage.document == address(0)) return false;
        if (_appendPassages(record, record.splitSection, passage, MAX_SPLIT_PASSAGES)) passage.document = address(0);
        record.splitCursor = passage;
        return true;
    }

    /// @notice Sets the limits for a case's next panel.
    /// @param caseId The case's id.
    /// @param limits The size limits.
    function setLimits(uint256 caseId, RecordLimits calldata limits) external onlyClerk {
        _records[caseId].limits = limits;
    }

    /// @notice Takes the input of the next extraction from a section that is larger than its share.
    /// @param caseId The case's id.
    /// @param canStartPass Whether every earlier extraction has ended.
    /// @return isNeeded False if the current pass is fully planned and, with `canStartPass`, if the record fits.
    /// @return index The extraction's index.
    function planExtraction(uint256 caseId, bool canStartPass)
        external
        onlyClerk
        returns (bool isNeeded, uint256 index)
    {
        Record storage record = _records[caseId];
        index = record.chunks.length;
        isNeeded = _takeChunk(record);
        if (isNeeded || !canStartPass) return (isNeeded, index);

        uint256[] memory sizes = new uint256[](SECTION_COUNT + 1);
        for (uint256 i; i < sizes.length; ++i) {
            sizes[i] = i < SECTION_COUNT ? record.queues[i].size : record.limits.cited;
        }
        uint256[] memory shares = Lines.allocate(sizes, WEIGHTS, record.limits.panel);
        for (uint256 i; i < SECTION_COUNT; ++i) {
            Queue storage queue = record.queues[i];
            if (sizes[i] <= shares[i]) continue;
            (queue.passEnd, queue.passSize, queue.share) = (queue.tail, queue.size, shares[i].toUint32());
        }
        isNeeded = _takeChunk(record);
    }

    /// @notice Returns to the record the passages of an extraction that fit its limit: first those in `ranking`, and
    /// then the others. They keep their order.
    /// @param caseId The case's id.
    /// @param index The extraction's index.
    /// @param ranking One byte for each passage's 1-based number. Repeated and unknown numbers are skipped.
    function applyRanking(uint256 caseId, uint256 index, bytes memory ranking) external onlyClerk {
        Record storage record = _records[caseId];
        Chunk memory chunk = record.chunks[index];
        Passage[] memory passages = _loadPassages(record, chunk.section, chunk.start, chunk.end);
        uint256 keptMask;
        for (uint256 i; i < ranking.length + passages.length; ++i) {
            uint256 number = i < ranking.length ? ranking.byteAt(i) : i - ranking.length + 1;
            if (number == 0 || number > passages.length || keptMask >> number & 1 == 1) continue;
            Passage memory passage = passages[number - 1];
            if (keptMask == 0) _shortenToFit(passage, chunk.limit);
            if (passage.size > chunk.limit) continue;
            chunk.limit -= passage.size;
            keptMask |= 2 ** number;
        }
        for (uint256 i; i < passages.length; ++i) {
            if (keptMask >> (i + 1) & 1 == 1) _append(record, chunk.section, passages[i]);
        }
    }

    /// @notice Returns the input of an extraction, one passage a line.
    /// @param caseId The case's id.
    /// @param index The extraction's index.
    function getExtractionLines(uint256 caseId, uint256 index) external view returns (Line[] memory lines) {
        Chunk memory chunk = _records[caseId].chunks[index];
        Passage[] memory passages = _loadPassages(_records[caseId], chunk.section, chunk.start, chunk.end);
        lines = new Line[](passages.length);
        for (uint256 i; i < lines.length; ++i) {
            lines[i] = _readLine(passages[i]);
        }
    }

    /// @notice Returns the passages that the record holds now, with adjacent ones joined.
    /// @dev Its gas is bounded only once `planExtraction` finds that the record fits.
    /// @param caseId The case's id.
    /// @return lines The lines of every section, in order.
    /// @return frameworkCount How many of them belong to `Section.Framework`.
    /// @return citedLimit The bytes that remain for the cited entries.
    function getPanelLines(uint256 caseId)
        external
        view
        returns (Line[] memory lines, uint256 frameworkCount, uint256 citedLimit)
    {
        Record storage record = _records[caseId];
        uint256 count;
        citedLimit = record.limits.panel;
        for (uint256 i; i < SECTION_COUNT; ++i) {
            count += record.queues[i].tail - record.queues[i].head;
            citedLimit = Math.zeroFloorSub(citedLimit, record.queues[i].size);
        }
        lines = new Line[](count);
        count = 0;
        for (uint256 i; i < SECTION_COUNT; ++i) {
            Queue storage queue = record.queues[i];
            count = _joinPassages(_loadPassages(record, Section(i), queue.head, queue.tail), lines, count);
            if (i == 0) frameworkCount = count;
        }
        assembly ("memory-safe") {
            mstore(lines, count)
        }
    }

    function _requireClerk() internal view virtual;

    function _addDocument(uint256 caseId, Section section, LineKind kind, bytes memory label, bytes memory text)
        internal
    {
        _appendPassages(_records[caseId], section, _writeDocument(kind, label, text), type(uint256).max);
    }

    /// @return passage An empty passage at the start of the text.
    function _writeDocument(LineKind kind, bytes memory label, bytes memory text)
        private
        returns (Passage memory passage)
    {
        (passage.labelLength, passage.end, passage.kind) = (label.length.toUint8(), label.length.toUint16(), kind);
        passage.document = Blob.write(bytes.concat(label, Text.toSingleLine(text)));
    }

    /// @dev Appends up to `maxCount` passages that follow `passage`, and sets it to the last of them.
    function _appendPassages(Record storage record, Section section, Passage memory passage, uint256 maxCount)
        private
        returns (bool isComplete)
    {
        bytes memory document = Blob.read(passage.document);
        for (; maxCount != 0 && passage.end < document.length; --maxCount) {
            passage.start = passage.end;
            _setEnd(passage, document, MAX_PASSAGE_BYTES);
            _append(record, section, passage);
        }
        return passage.end == document.length;
    }

    function _append(Record storage record, Section section, Passage memory passage) private {
        Queue storage queue = record.queues[uint8(section)];
        record.passages[uint8(section)][queue.tail++] = passage;
        queue.size += passage.size;
    }

    function _takeChunk(Record storage record) private returns (bool) {
        uint256 capacity = record.limits.extraction;
        for (uint256 i; i < SECTION_COUNT; ++i) {
            Queue storage queue = record.queues[i];
            (uint32 end, uint32 size) = (queue.head, 0);
            if (end >= queue.passEnd) continue;
            do {
                size += record.passages[i][end++].size;
            } while (end < queue.passEnd && size + record.passages[i][end].size <= capacity);

            // With a proportional limit alone, a short last chunk could lose all of its passages without competing.
            uint256 limit = uint256(queue.share) * size / queue.passSize;
            if (size != queue.passSize) limit = Math.max(limit, capacity / REDUCTION_FACTOR);
            record.chunks.push(Chunk({section: Section(i), start: queue.head, end: end, limit: limit.toUint32()}));
            (queue.head, queue.size) = (end, queue.size - size);
            return true;
        }
        return false;
    }

    function _loadPassages(Record storage record, Section section, uint256 start, uint256 end)
        private
        view
        returns (Passage[] memory passages)
    {
        passages = new Passage[](end - start);
        for (uint256 i; i < passages.length; ++i) {
            passages[i] = record.passages[uint8(section)][start + i];
        }
    }

    /// @return The number of `lines` in use, of which `count` were before the call.
    function _joinPassages(Passage[] memory passages, Line[] memory lines, uint256 count)
        private
        view
        returns (uint256)
    {
        for (uint256 i; i < passages.length; ++i) {
            Passage memory passage = passages[i];
            if (
                i + 1 < passages.length && passages[i + 1].document == passage.document
                    && passages[i + 1].start == passage.end
            ) {
                passages[i + 1].start = passage.start;
            } else {
                lines[count++] = _readLine(passage);
            }
        }
        return count;
    }

    function _readLine(Passage memory passage) private view returns (Line memory) {
        return Line({
            label: Blob.read(passage.document, 0, passage.labelLength),
            text: Blob.read(passage.document, passage.start, passage.end),
            kind: passage.kind,
            isStartCut: passage.start != passage.labelLength,
            isEndCut: !passage.isLast
        });
    }

    /// @dev Keeps a section from being emptied when its share is smaller than its best passage.
    function _shortenToFit(Passage memory passage, uint256 limit) private view {
        uint256 overhead = passage.labelLength + PASSAGE_OVERHEAD;
        // Eight bytes hold any one character after escaping.
        if (passage.size <= limit || limit < Math.max(overhead + 8, MIN_PASSAGE_SIZE)) return;
        _setEnd(passage, Blob.read(passage.document), limit - overhead);
    }

    /// @dev Ends `passage` within `maxBytes` after escaping: at the document's end, else after its last whole sentence,
    /// else after its last whole word, else after its last whole character.
    function _setEnd(Passage memory passage, bytes memory document, uint256 maxBytes) private pure {
        uint256 end = passage.start;
        uint256 size;
        unchecked {
            while (end < document.length && size + _measureByte(document.byteAt(end)) <= maxBytes) {
                size += _measureByte(document.byteAt(end++));
            }
            uint256 boundary = end == document.length ? end : _findBoundary(document, passage.start, end);
            while (end > boundary) size -= _measureByte(document.byteAt(--end));
        }
        (passage.end, passage.isLast) = (end.toUint16(), end == document.length);
        passage.size = Math.max(size + passage.labelLength + PASSAGE_OVERHEAD, MIN_PASSAGE_SIZE).toUint16();
    }

    /// @dev A boundary in the first quarter is skipped, which bounds the number of passages of a text.
    function _findBoundary(bytes memory document, uint256 start, uint256 end) private pure returns (uint256 boundary) {
        unchecked {
            for (uint256 i = end; i > start + (end - start) / 4; --i) {
                if (document.byteAt(i - 1) != 0x20) continue;
                if (SENTENCE_ENDS >> document.byteAt(i - 2) & 1 == 1) return i;
                if (boundary == 0) boundary = i;
            }
            if (boundary != 0) return boundary;
            for (boundary = end; document.byteAt(boundary) & 0xc0 == 0x80;) {
                --boundary;
            }
        }
    }

    function _measureByte(uint256 char) private pure returns (uint256) {
        unchecked {
            return Escape.CHAT_SPECIALS >> char & 1 == 1 ? 1 + Escape.getEscapeOverhead(char) : 1;
        }
    }
}
