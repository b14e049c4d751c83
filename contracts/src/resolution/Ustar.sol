// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

import {CONTROLS, DIGITS, LOWER_CASE, Text, UPPER_CASE} from "../libraries/Text.sol";

/// @notice The byte range of a file's content in its archive.
struct Span {
    uint16 start;
    uint16 end;
}

struct File {
    bytes path;
    bytes text;
    Span span;
}

/// @notice The canonical archive: the one way to write a set of text files as a tar.
/// @dev Paths ascend, every header is the one that `header` builds, padding is zero, and two zero blocks end it.
/// So equal files mean equal bytes, and no tar program can find a file in it that this library did not.
library Ustar {
    using Text for bytes;

    uint256 internal constant MAX_BYTES = 24_000;
    uint256 internal constant BLOCK = 512;

    uint256 private constant MAX_PATH = 100;
    uint256 private constant SIZE_FIELD = 124;
    uint256 private constant SIZE_DIGITS = 11;
    /// @dev The sum of a header's bytes without its path and size, counting the checksum field as spaces.
    uint256 private constant FIXED_CHECKSUM = 2509;
    uint256 private constant NAME_BYTES = DIGITS | UPPER_CASE | LOWER_CASE | 1 << 0x2d | 1 << 0x2e | 1 << 0x5f;
    uint256 private constant TEXT_BYTES = ~CONTROLS | 1 << 0x09 | 1 << 0x0a;

    /// @notice Thrown if the archive's `size` exceeds `limit`.
    error ArchiveTooLarge(uint256 size, uint256 limit);
    /// @notice Thrown if the header, padding or terminator at `offset` is not canonical.
    error NotCanonical(uint256 offset);
    /// @notice Thrown if `path` has an empty, hidden or reserved segment, or a character outside `NAME_BYTES`.
    error BadPath(bytes path);
    /// @notice Thrown if `path` does not sort after the previous path.
    error PathOutOfOrder(string path);
    /// @notice Thrown if the file at `path` is not UTF-8, starts with a byte order mark, or has a control character
    /// such as CR.
    error NotPlainText(string path);

    function read(bytes memory archive) internal pure returns (File[] memory files) {
        if (archive.length > MAX_BYTES) revert ArchiveTooLarge(archive.length, MAX_BYTES);
        File[] memory found = new File[](archive.length / BLOCK);
        uint256 count;
        uint256 offset;
        while (offset + 2 * BLOCK < archive.length) {
            File memory file = _readFile(archive, offset);
            if (count > 0 && LibBytes.cmp(found[count - 1].path, file.path) >= 0) {
                revert PathOutOfOrder(string(file.path));
            }
            found[count++] = file;
            offset = roundUpToBlock(file.span.end);
        }
        _requireBytes(archive, offset, new bytes(2 * BLOCK));

        files = new File[](count);
        for (uint256 i; i < count; ++i) {
            files[i] = found[i];
        }
    }

    function buildHeader(bytes memory path, uint256 size) internal pure returns (bytes memory) {
        bytes memory sizeField = _formatOctal(size, SIZE_DIGITS);
        return bytes.concat(
            path,
            new bytes(MAX_PATH - path.length),
            "0000644\x00" // mode, owner, group
            "0000000\x00" "0000000\x00",
            sizeField,
            "\x00" // time
            "00000000000\x00",
            _formatOctal(FIXED_CHECKSUM + _sumBytes(path) + _sumBytes(sizeField), 6),
            "\x00 " // a regular file
            "0",
            new bytes(100),
            "ustar\x00" "00",
            new bytes(247)
        );
    }

    function roundUpToBlock(uint256 size) internal pure returns (uint256) {
        return size + (BLOCK - size % BLOCK) % BLOCK;
    }

    function _readFile(bytes memory archive, uint256 offset) private pure returns (File memory file) {
        file.path = LibBytes.slice(archive, offset, offset + MAX_PATH);
        file.path = LibBytes.truncate(file.path, file.path.skip(0, ~uint256(1)));
        // Any other byte than an octal digit gives a size whose header differs from this one.
        uint256 size;
        for (uint256 i; i < SIZE_DIGITS; ++i) {
            size = size << 3 | archive.byteAt(offset + SIZE_FIELD + i) & 7;
        }
        uint256 start = offset + BLOCK;
        uint256 end = start + size;
        if (end > archive.length) revert NotCanonical(offset);
        _requireBytes(archive, offset, buildHeader(file.path, size));
        _requireBytes(archive, end, new bytes(roundUpToBlock(end) - end));
        if (!_isValidPath(file.path)) revert BadPath(file.path);

        file.text = LibBytes.slice(archive, start, end);
        if (!file.text.consistsOf(TEXT_BYTES) || !file.text.isUtf8() || file.text.hasAt(0, hex"efbbbf")) {
            revert NotPlainText(string(file.path));
        }
        // forge-lint: disable-next-line(unsafe-typecast) both lie inside an archive of at most MAX_BYTES
        file.span = Span({start: uint16(start), end: uint16(end)});
    }

    /// @dev Rejects hidden files and operating system metadata files.
    function _isValidPath(bytes memory path) private pure returns (bool) {
        bytes[] memory names = LibBytes.split(bytes(LibString.lower(string(path))), "/");
        for (uint256 i; i < names.length; ++i) {
            bytes memory name = names[i];
            if (name.length == 0 || name[0] == "." || !name.consistsOf(NAME_BYTES)) return false;
            if (LibBytes.eq(name, "thumbs.db") || LibBytes.eq(name, "desktop.ini") || LibBytes.eq(name, "__macosx")) {
                return false;
            }
        }
        return true;
    }

    function _requireBytes(bytes memory archive, uint256 offset, bytes memory expected) private pure {
        if (!LibBytes.eq(LibBytes.slice(archive, offset, offset + expected.length), expected)) {
            revert NotCanonical(offset);
        }
    }

    function _formatOctal(uint256 value, uint256 digits) private pure returns (bytes memory text) {
        text = new bytes(digits);
        for (; digits > 0; value >>= 3) {
            text.setByte(--digits, 0x30 | value & 7);
        }
    }

    function _sumBytes(bytes memory text) private pure returns (uint256 sum) {
        for (uint256 i; i < text.length; ++i) {
            sum += text.byteAt(i);
        }
    }
}
