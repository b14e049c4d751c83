// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Blob} from "../libraries/Blob.sol";
import {TermsCodec} from "../market/TermsCodec.sol";
import {Pool} from "../types/Pool.sol";
import {DisputeStatus, Progress, Resolution} from "../types/Resolution.sol";
import {DynamicBufferLib} from "solady/utils/DynamicBufferLib.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";

// Each cast truncates a value to the width of its field, which the value fits.
// forge-lint: disable-start(unsafe-typecast)

/// @notice Packs what searching, filtering and sorting need of each market, in about 200 bytes whatever its criteria.
/// @dev `crates/protocol/src/market/summary.rs` decodes it. Numbers are big-endian.
library Summaries {
    using DynamicBufferLib for DynamicBufferLib.DynamicBuffer;

    struct Writer {
        IMarket market;
        IResolver resolver;
        DynamicBufferLib.DynamicBuffer buffer;
        /// @dev The last framework id and creator with each low byte. A repeat is written as that byte.
        bytes32[256] frameworkIds;
        address[256] creators;
    }

    uint8 private constant IS_FINAL = 1;
    uint8 private constant IS_HALTED = 2;
    uint8 private constant REPEATS_FRAMEWORK = 4;
    uint8 private constant REPEATS_CREATOR = 8;
    uint8 private constant HAS_RESOLUTION = 16;
    uint8 private constant HAS_MOVE = 32;

    /// @notice Returns the summaries of `count` markets, descending from id `newest`.
    function pack(IMarket market, uint256 newest, uint256 count) internal view returns (bytes memory) {
        Writer memory writer;
        (writer.market, writer.resolver) = (market, market.RESOLVER());
        for (uint256 i; i < count; ++i) {
            _writeMarket(writer, newest - i);
        }
        return writer.buffer.data;
    }

    function _writeMarket(Writer memory writer, uint256 marketId) private view {
        Pool memory pool = writer.market.pool(marketId);
        Resolution memory resolution = writer.resolver.resolution(marketId);
        bytes memory terms = Blob.read(pool.terms);
        bool hasResolution = resolution.steps != 0 || pool.isFinal;
        bool hasMove = block.timestamp < pool.poolOpenUntil && (pool.tick != 0 || pool.points > 1);

        uint8 flags = (pool.isFinal ? IS_FINAL : 0) | (pool.isHalted ? IS_HALTED : 0);
        flags |= (hasResolution ? HAS_RESOLUTION : 0) | (hasMove ? HAS_MOVE : 0);
        _writeIds(writer, flags, LibBytes.load(terms, 0), pool.creator);
        writer.buffer.p(abi.encodePacked(pool.closesAt, pool.poolOpenUntil, pool.createdAt, pool.cash, pool.volume));
        _writeReserves(writer, marketId, pool);
        if (hasResolution) _writeResolution(writer, marketId, pool, resolution);
        if (hasMove) _writeHistory(writer, marketId, pool);
        bytes memory text = TermsCodec.getSearchText(terms);
        writer.buffer.p(abi.encodePacked(uint16(text.length), text));
    }

    function _writeIds(Writer memory writer, uint8 flags, bytes32 frameworkId, address creator) private pure {
        (uint8 frameworkKey, uint8 creatorKey) = (uint8(uint256(frameworkId)), uint8(uint160(creator)));
        bool repeatsFramework = writer.frameworkIds[frameworkKey] == frameworkId;
        bool repeatsCreator = writer.creators[creatorKey] == creator;
        (writer.frameworkIds[frameworkKey], writer.creators[creatorKey]) = (frameworkId, creator);
        flags |= (repeatsFramework ? REPEATS_FRAMEWORK : 0) | (repeatsCreator ? REPEATS_CREATOR : 0);
        writer.buffer
            .p(
                abi.encodePacked(
                    flags,
                    repeatsFramework ? abi.encodePacked(frameworkKey) : abi.encodePacked(frameworkId),
                    repeatsCreator ? abi.encodePacked(creatorKey) : abi.encodePacked(creator)
                )
            );
    }

    /// @dev Keeps the 32 bits of each reserve that start at the highest bit of the largest.
    function _writeReserves(Writer memory writer, uint256 marketId, Pool memory pool) private view {
        uint256[] memory reserves = new uint256[](2);
        (reserves[0], reserves[1]) = (pool.reserve0, pool.reserve1);
        if (pool.outcomes > 2) reserves = writer.market.reserves(marketId);
        uint256 union;
        for (uint256 i; i < reserves.length; ++i) {
            union |= reserves[i];
        }
        uint256 shift = Math.zeroFloorSub(Math.log2(union), 31);
        writer.buffer.pUint16(uint16(reserves.length << 8 | shift));
        for (uint256 i; i < reserves.length; ++i) {
            writer.buffer.pUint32(uint32(reserves[i] >> shift));
        }
    }

    function _writeResolution(Writer memory writer, uint256 marketId, Pool memory pool, Resolution memory resolution)
        private
        view
    {
        DisputeStatus memory status = writer.resolver.getDisputeStatus(marketId);
        Progress memory progress;
        if (resolution.verdictAt == 0) progress = writer.resolver.getProgress(marketId);
        writer.buffer.p(abi.encodePacked(pool.result, pool.disputeWindow, resolution.verdictAt, resolution.outcome));
        writer.buffer.p(abi.encodePacked(resolution.phase, status.disputed, status.changed, status.outcome));
        writer.buffer.p(abi.encodePacked(progress.timeoutAt, progress.hasUnreadResult));
    }

    /// @dev The opening point, the last that is a day old and the latest, without their leading zero bytes.
    function _writeHistory(Writer memory writer, uint256 marketId, Pool memory pool) private view {
        uint256[] memory points = writer.market.history(marketId, 3);
        writer.buffer.p(abi.encodePacked(pool.tickMinutes, uint8(points.length)));
        for (uint256 i; i < points.length; ++i) {
            uint256 length = Math.log256(points[i]) + 1;
            writer.buffer.pUint8(uint8(length)).p(LibBytes.slice(abi.encode(points[i]), 32 - length));
        }
    }
}
// forge-lint: disable-end(unsafe-typecast)
