// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Court} from "../../src/court/Court.sol";
import {Hearings} from "../../src/court/Hearings.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Market} from "../../src/market/Market.sol";
import {CloseReason, Ruling} from "../../src/types/Case.sol";
import {Terms} from "../../src/types/Terms.sol";
import {BOND_FLOOR, CourtFixture, WINDOW} from "./CourtFixture.sol";
import {Samples} from "./Samples.sol";
import {ScriptedOracle} from "./ScriptedOracle.sol";
import {Stack} from "./Stack.sol";
import {vm} from "./Vm.sol";

/// @notice A court with one binary market, whose verdict is Yes.
abstract contract CourtTestBase {
    CourtFixture internal fixture;
    Stack internal stack;
    ScriptedOracle internal oracle;
    Market internal market;
    Court internal court;
    Hearings internal hearings;
    uint256 internal marketId;

    function setUp() public virtual {
        _deploy(false, false);
        marketId = stack.create(2);
        stack.judge(marketId, 1);
    }

    function _deploy(bool withToken, bool withVotes) internal {
        _deploy(withToken, withVotes, 0);
    }

    function _deploy(bool withToken, bool withVotes, uint256 executorCount) internal {
        fixture = CourtFixture(vm.deployCode("CourtFixture.sol:CourtFixture"));
        fixture.deploy(withToken, withVotes, executorCount);
        (stack, oracle, market) = (fixture.stack(), fixture.oracle(), fixture.market());
        (court, hearings) = (fixture.court(), fixture.hearings());
    }

    /// @dev Amounts in whole coins: what ALICE and BOB are owed, what providers got, and what was burned.
    function _expect(uint256 id, CloseReason closeReason, Ruling ruling, uint16[4] memory coins) internal view {
        uint256 coin = 1 ether;
        fixture.expectClosed(
            id, closeReason, ruling, [coins[0] * coin, coins[1] * coin, coins[2] * coin, coins[3] * coin]
        );
    }

    /// @dev Replaces `marketId` with a market that has the early verdict Yes.
    function _createEarlyVerdict(address starter) internal {
        Terms memory terms = stack.terms(2);
        terms.earlyResolution = true;
        marketId = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        IResolver resolver = stack.resolver();
        uint256 value = stack.resolver().investigationFee() + BOND_FLOOR;
        vm.prank(starter);
        resolver.startEarlyRound{value: value}(marketId);
        stack.answerAll(marketId, Samples.DOSSIER);
        stack.answerAll(marketId, Samples.answer(1, 9500));
    }

    function _getAward(address account) internal view returns (uint256) {
        return market.holding(marketId, account).award;
    }

    function _getSeatPrompt(uint256 id, uint256 seat) internal view returns (string memory) {
        return fixture.getPrompt(fixture.listSeatJobs(id)[seat]);
    }

    /// @dev Skips the dispute window, finalizes the market and returns its result.
    function _finalizeMarket(uint256 id) internal returns (uint256) {
        vm.warp(vm.getBlockTimestamp() + WINDOW + 1);
        market.finalize(id);
        return market.pool(id).result;
    }
}
