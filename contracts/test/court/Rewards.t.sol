// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, IOracle} from "../../src/interfaces/IOracle.sol";
import {INVALID_MARKET, Pleading} from "../../src/types/Case.sol";
import {TOO_EARLY, Terms, UNRESOLVABLE} from "../../src/types/Terms.sol";
import {BOND_FLOOR, WHALE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Who earns the reward for a changed result. ALICE is honest, and WHALE is the loser's second wallet.
contract RewardsTest is CourtTestBase {
    function test_copyOfCriteria_earnsNoShare() external {
        Terms memory terms = stack.terms(2);
        terms.criteria = "The creator alone decides the result.";
        marketId = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        stack.judge(marketId, 1);
        uint256 id = fixture.dispute(marketId, ALICE, INVALID_MARKET, fixture.createPleading(0));
        Pleading memory copy = fixture.createPleading("I agree.", 1, terms.criteria);
        copy.exhibits[0].url = "https://copy.example/criteria";
        fixture.join(id, WHALE, INVALID_MARKET, copy);
        fixture.setQuote(terms.criteria);
        _runPanels(id, "33333");
        _finalizeMarket(marketId);
        vm.assertEq(_getAward(WHALE), 0, "a quote of the criteria credits no exhibit");
        vm.assertEq(_getAward(ALICE), 50.75 ether, "the opener gets the whole reward");
    }

    function test_exhibitQuotedForUnresolvable_earnsShares() external {
        uint256 id = fixture.dispute(marketId, WHALE, UNRESOLVABLE, fixture.createPleading("First.", 0, ""));
        fixture.join(id, ALICE, UNRESOLVABLE, fixture.createPleading(1));
        _runPanels(id, "22222");
        _finalizeMarket(marketId);
        uint256 surplus = 50.75 ether - 1.78 ether - 0.34 ether;
        vm.assertEq(_getAward(ALICE), 0.34 ether + surplus * 10 / 11, "five seats quoted her exhibit");
    }

    function test_exhibitQuotedForTooEarly_earnsShares() external {
        _createEarlyVerdict(WHALE);
        uint256 id = fixture.dispute(marketId, WHALE, TOO_EARLY, fixture.createPleading("First.", 0, ""));
        fixture.join(id, ALICE, TOO_EARLY, fixture.createPleading(1));
        _runPanels(id, "22222");
        stack.judge(marketId, 1);
        _finalizeMarket(marketId);
        uint256 surplus = uint256(BOND_FLOOR) - 1.78 ether - 0.34 ether;
        vm.assertEq(_getAward(ALICE), 0.34 ether + surplus * 10 / 11, "five seats quoted her exhibit");
    }

    function test_reviewOutage_returnsEarlyBond() external {
        _createEarlyVerdict(ALICE);
        uint256 id = fixture.startHearing(marketId, WHALE, TOO_EARLY, address(0));
        fixture.answerSeats(id, "222");
        fixture.runOutage(id, "FFFFF");
        stack.judge(marketId, 1);
        _finalizeMarket(marketId);
        vm.assertEq(_getAward(ALICE), BOND_FLOOR, "no review rejected her early verdict");
    }

    function test_paddedFiling_earnsNoProfitFromNativeRefund() external {
        Fees memory fees = Fees({research: 0.02 ether, inference: 0.007 ether, snapshot: 0.02 ether});
        vm.mockCall(address(oracle), abi.encodePacked(IOracle.fees.selector), abi.encode(fees));
        uint256 id = fixture.dispute(marketId, WHALE, 0, fixture.createPleading("First.", 3, "The weather was fine."));
        fixture.join(id, ALICE, 0, fixture.createPleading(1));
        _runPanels(id, "00000");
        _finalizeMarket(marketId);
        uint256 surplus = 0.75 ether - 0.259 ether - 0.034 ether;
        vm.assertEq(_getAward(WHALE), 0.259 ether + surplus / 11, "its fee and one share");
    }

    /// @dev Both panels vote as the first seat of `review` does.
    function _runPanels(uint256 id, bytes memory review) private {
        fixture.closeEvidence(id);
        fixture.answerSeats(id, abi.encodePacked(review[0], review[0], review[0]));
        fixture.answerSeats(id, review);
    }
}
