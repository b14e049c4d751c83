// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";

import {ANGLE_BRACKETS, CONTROLS, DIGITS, HEX_DIGITS, LOWER_CASE, QUOTE_AND_BACKSLASH, Text} from "./Text.sol";

/// @notice A URL or an allowlist entry in the form in which the two are compared.
struct Location {
    /// @dev Set for an entry that starts with `*.`.
    bool includesSubdomains;
    /// @dev Without `*.` or a leading `www.`.
    bytes host;
    /// @dev Whatever follows the host, with its percent-encoding undone.
    bytes path;
}

/// @notice Validates and matches source URLs, in a subset of the syntax that every URL parser reads identically.
library Source {
    using Text for bytes;
    using Text for uint256;

    uint256 internal constant MAX_BYTES = 300;
    uint256 internal constant MAX_HOST_BYTES = 100;

    uint256 private constant HOST_START = 8;
    uint256 private constant HOST_LABEL = LOWER_CASE | DIGITS | 1 << 0x2d;
    uint256 private constant QUERY_OR_FRAGMENT = 1 << 0x3f | 1 << 0x23;
    uint256 private constant SEGMENT_END = 1 << 0x2f | QUERY_OR_FRAGMENT;
    uint256 private constant VISIBLE = ~(CONTROLS | ANGLE_BRACKETS | QUOTE_AND_BACKSLASH | 1 << 0x20);

    /// @notice Checks that `url` is https, with a lower-case host, no port or credentials, and no path traversal.
    /// @dev The caller has checked that `url` is UTF-8.
    function isUrl(bytes memory url) internal pure returns (bool) {
        uint256 end = _findPathEnd(url);
        return end != 0 && url.skip(end, VISIBLE) == url.length;
    }

    /// @notice A URL with no query or fragment, as an allowlist holds. Its host may start with `*.`.
    function isPrefix(bytes memory prefix) internal pure returns (bool) {
        if (prefix.hasAt(0, "https://*.")) prefix = bytes.concat("https://", LibBytes.slice(prefix, HOST_START + 2));
        return prefix.length != 0 && _findPathEnd(prefix) == prefix.length;
    }

    /// @notice Prepares an allowlist for `isAllowed`.
    function parseAllowlist(string[] memory prefixes) internal pure returns (Location[] memory allowlist) {
        allowlist = new Location[](prefixes.length);
        for (uint256 i; i < prefixes.length; ++i) {
            allowlist[i] = _parseLocation(bytes(prefixes[i]));
            bytes memory path = allowlist[i].path;
            if (path.length != 0 && path.byteAt(path.length - 1) == 0x2f) LibBytes.truncate(path, path.length - 1);
        }
    }

    /// @notice Whether `url` has the host and the whole path segments of an entry of `allowlist`.
    /// @param url One that `isUrl` accepts.
    function isAllowed(bytes memory url, Location[] memory allowlist) internal pure returns (bool) {
        Location memory page = _parseLocation(url);
        for (uint256 i; i < allowlist.length; ++i) {
            Location memory entry = allowlist[i];
            if (!_hasHost(page.host, entry)) continue;
            uint256 length = entry.path.length;
            if (page.path.length != length && !page.path.byteAt(length).isInSet(SEGMENT_END)) continue;
            if (page.path.hashPrefix(length) == keccak256(entry.path)) return true;
        }
        return false;
    }

    function getHost(bytes memory url) internal pure returns (bytes memory) {
        return LibBytes.slice(url, HOST_START, url.skip(HOST_START, ~SEGMENT_END));
    }

    function _hasHost(bytes memory name, Location memory entry) private pure returns (bool) {
        if (name.length <= entry.host.length) return LibBytes.eq(name, entry.host);
        return entry.includesSubdomains && name.byteAt(name.length - entry.host.length - 1) == 0x2e
            && LibBytes.endsWith(name, entry.host);
    }

    function _parseLocation(bytes memory url) private pure returns (Location memory location) {
        uint256 start = HOST_START;
        uint256 end = url.skip(start, ~SEGMENT_END);
        location.includesSubdomains = url.hasAt(start, "*.");
        if (location.includesSubdomains) start += 2;
        if (url.hasAt(start, "www.") && url.skip(start + 4, HOST_LABEL) != end) start += 4;
        location.host = LibBytes.slice(url, start, end);
        location.path = _decodePercents(LibBytes.slice(url, end));
    }

    /// @dev In place. An encoded `/`, `?` or `#` stays encoded, so that it cannot end a segment.
    /// @param path Followed in memory by a zero byte, as `LibBytes.slice` leaves it.
    function _decodePercents(bytes memory path) private pure returns (bytes memory) {
        if (path.findEndOfLast("%") == 0) return path;
        (uint256 hexDigits, uint256 delimiters) = (HEX_DIGITS, SEGMENT_END);
        assembly ("memory-safe") {
            let to := add(path, 0x20)
            let end := add(to, mload(path))
            for { let from := to } lt(from, end) { from := add(from, 1) } {
                let word := mload(from)
                let char := byte(0, word)
                if eq(char, 0x25) {
                    let pair := shr(240, shl(8, word))
                    pair := add(and(pair, 0x0f0f), mul(9, and(shr(6, pair), 0x0101)))
                    let decoded := and(or(shr(4, pair), pair), 0xff)
                    let isHex := and(shr(byte(1, word), hexDigits), shr(byte(2, word), hexDigits))
                    if and(and(isHex, not(shr(decoded, delimiters))), 1) {
                        char := decoded
                        from := add(from, 2)
                    }
                }
                mstore8(to, char)
                to := add(to, 1)
            }
            mstore(path, sub(to, add(path, 0x20)))
        }
        return path;
    }

    /// @return end Zero if the URL is malformed before the end of its path.
    function _findPathEnd(bytes memory url) private pure returns (uint256 end) {
        if (url.length > MAX_BYTES || !url.hasAt(0, "https://")) return 0;
        uint256 start = _findHostEnd(url);
        if (start == 0) return 0;
        end = url.skip(start, VISIBLE & ~QUERY_OR_FRAGMENT);
        if (end != url.length && !url.byteAt(end).isInSet(QUERY_OR_FRAGMENT)) return 0;
        if (end != start && _hasPathTraversal(bytes.concat(LibBytes.slice(url, start, end), "//"))) return 0;
    }

    /// @dev A last label that starts with a letter rules out every spelling of an IP address.
    function _findHostEnd(bytes memory url) private pure returns (uint256 end) {
        unchecked {
            uint256 label = HOST_START;
            while (true) {
                end = url.skip(label, HOST_LABEL);
                if (end == label || end > HOST_START + MAX_HOST_BYTES) return 0;
                if (url.byteAt(end) != 0x2e) break;
                label = end + 1;
            }
            if (label == HOST_START || !url.byteAt(label).isInSet(LOWER_CASE)) return 0;
            if (end != url.length && !url.byteAt(end).isInSet(SEGMENT_END)) return 0;
        }
    }

    /// @dev Scans for `/./`, `/..` (some servers also treat `..;` as a parent segment), `%2e`, `%2f` and `%5c`.
    /// @param path With two slashes added, so that its last segment is closed.
    function _hasPathTraversal(bytes memory path) private pure returns (bool found) {
        assembly ("memory-safe") {
            let end := add(add(path, 1), mload(path))
            for { let last := add(path, 3) } lt(last, end) { last := add(last, 1) } {
                let threeBytes := and(mload(last), 0xffffff)
                let lowered := or(threeBytes, 0x20)
                if or(eq(or(threeBytes, 1), 0x2f2e2f), or(lt(sub(lowered, 0x253265), 2), eq(lowered, 0x253563))) {
                    found := 1
                }
            }
        }
    }
}
