// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Resolver} from "../src/resolution/Resolver.sol";
import {Challenge, Role} from "../src/types/Case.sol";
import {Terms} from "../src/types/Terms.sol";
import {BOND} from "./support/CourtFixture.sol";
import {CourtTestBase} from "./support/CourtTestBase.sol";
import {Samples} from "./support/Samples.sol";
import {BOUNTY, NO_DEADLINE} from "./support/Stack.sol";
import {vm} from "./support/Vm.sol";

/// @notice Writes the gas of common transactions to `snapshots/transaction-gas.json`.
/// @dev Isolation runs each call as a transaction, with cold storage and the intrinsic cost.
/// forge-config: default.isolate = true
contract TransactionGasTest is CourtTestBase {
    receive() external payable {}

    function test_marketLifecycle() external {
        Terms memory terms = stack.terms(2);
        uint256 id = market.create{value: 110 ether + BOUNTY}(terms, Samples.createEvenOdds(2), 100 ether);
        _recordGas("Market.create");
        uint256 shares = market.buy{value: 10 ether}(id, 1, 10 ether, 0, NO_DEADLINE);
        _recordGas("Market.buy");
        market.sell(id, 1, shares / 2, 0, NO_DEADLINE);
        _recordGas("Market.sell");
        uint256 liquidity = market.addLiquidity{value: 10 ether}(id, 10 ether, 0, new uint256[](2), NO_DEADLINE);
        _recordGas("Market.addLiquidity");
        stack.close(id);
        market.removeLiquidity(id, liquidity, new uint256[](2), NO_DEADLINE);
        _recordGas("Market.removeLiquidity");

        Resolver resolver = stack.resolver();
        stack.awaitRound(id);
        resolver.startInvestigation{value: resolver.investigationFee()}(id);
        _recordGas("Resolver.startInvestigation");
        stack.answerAll(id, Samples.DOSSIER);
        stack.answerAll(id, Samples.answer(1));

        vm.warp(vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW + 1);
        uint256[] memory marketIds = new uint256[](1);
        marketIds[0] = id;
        market.claim(address(this), marketIds);
        _recordGas("Market.claim, with finalization");
        vm.assertEq(market.pool(id).result, 1, "result");
    }

    function test_dispute() external {
        Challenge memory challenge = Challenge({outcome: 0, maxBond: BOND, pleading: fixture.createPleading(1)});
        uint256 value = fixture.getCallValue(true, Role.Claimant, challenge.pleading, BOND);
        court.disputeAttestation{value: value}(marketId, challenge);
        _recordGas("Court.disputeAttestation");
        vm.assertTrue(court.getDisputeStatus(marketId).disputed, "disputed");
    }

    function _recordGas(string memory name) private {
        vm.snapshotGasLastCall("transaction-gas", name);
    }
}
