// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {UNRESOLVABLE} from "../../src/types/Terms.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, BOUNTY, CREATOR, FUNDS, STARTER, ScriptedTestBase} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract SettleTest is ScriptedTestBase {
    uint256 private _reentered;

    /// @dev Claims again while being paid.
    receive() external payable {
        try stack.claim(id, address(this)) returns (uint256 again) {
            _reentered += again;
        } catch {}
    }

    function test_claim_failsUntilTheResultCannotChange() public {
        vm.expectRevert(abi.encodeWithSelector(IResolver.NoVerdictYet.selector, closesAt + 30 days));
        stack.claim(id, CREATOR);

        stack.judge(id, 1);
        uint256 disputesCloseAt = vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW;
        vm.warp(disputesCloseAt);
        vm.expectRevert(abi.encodeWithSelector(IResolver.DisputeWindowOpen.selector, disputesCloseAt));
        stack.claim(id, CREATOR);

        vm.warp(closesAt + 100 days);
        court.set(id, true, false, 0);
        vm.expectRevert(IResolver.UnderDispute.selector);
        stack.claim(id, CREATOR);
    }

    function test_claim_failsForALoserAndASecondTime() public {
        stack.buy(id, ALICE, 1, 1 ether);
        stack.buy(id, BOB, 0, 1 ether);
        stack.decide(id, 1);
        stack.claim(id, ALICE);
        vm.expectRevert(IMarket.NothingToClaim.selector);
        stack.claim(id, ALICE);
        vm.expectRevert(IMarket.NothingToClaim.selector);
        stack.claim(id, BOB);
        vm.expectRevert(IMarket.AlreadyFinal.selector);
        market.finalize(id);
    }

    function test_claim_paysOnceThoughReentered() public {
        uint256 shares = market.buy{value: 10 ether}(id, 1, 10 ether, 0, closesAt);
        stack.decide(id, 1);
        vm.assertEq(stack.claim(id, address(this)), shares, "paid");
        vm.assertEq(_reentered, 0, "paid again");
    }

    function test_claim_paysEveryoneAndLeavesOnlyDust() public {
        stack.buy(id, ALICE, 1, 100 ether);
        uint256 won = stack.buy(id, BOB, 1, 900 ether);
        uint256 credit = stack.sellAll(id, ALICE, 1) - 100 ether;
        stack.decide(id, 1);

        vm.expectEmit();
        emit IMarket.VerdictFinalized(id, 1, 0);
        vm.assertEq(stack.claim(id, ALICE), credit, "credit");
        vm.assertEq(stack.claim(id, BOB), won, "one unit a winning share");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY, "bounty");
        vm.assertGt(stack.claim(id, CREATOR), market.pool(id).reserve1 + 100 ether, "reserve, fees and bond");
        vm.assertLe(address(market).balance, 1, "dust");
    }

    /// @dev Two wallets farm a refund that is cut pro rata. They gain nothing from an exact one.
    function test_void_refundsNetDepositsAndBurnsTheBond() public {
        stack.buy(id, ALICE, 1, 1000 ether);
        stack.buy(id, BOB, 1, 5000 ether);
        stack.sellAll(id, ALICE, 1);
        stack.decide(id, 2);

        vm.expectEmit();
        emit IMarket.VerdictFinalized(id, UNRESOLVABLE, 100 ether);
        stack.claim(id, BOB);
        stack.claim(id, CREATOR);
        stack.claim(id, STARTER);
        vm.assertEq(market.claimable(id, ALICE), 0, "credit lapses");
        vm.assertEq(ALICE.balance + BOB.balance, 2 * FUNDS, "the pair");
        vm.assertEq(FUNDS - CREATOR.balance, 100 ether + BOUNTY * 3 / 4, "the creator's loss");
        vm.assertEq(address(market).balance, 100 ether, "the burned bond");
    }

    function test_void_byTimeoutReturnsTheBondAndTheBounty() public {
        vm.warp(closesAt + 30 days);
        vm.expectPartialRevert(IResolver.NoVerdictYet.selector);
        market.finalize(id);
        vm.warp(closesAt + 30 days + 1);
        vm.assertEq(stack.claim(id, CREATOR), 1100 ether + BOUNTY, "refund, bond and bounty");
        vm.assertEq(market.pool(id).result, UNRESOLVABLE, "result");
    }

    function test_claim_followsTheCourt() public {
        uint256 shares = stack.buy(id, ALICE, 0, 10 ether);
        stack.decide(id, 1);
        court.set(id, false, true, 0);
        vm.assertEq(stack.claim(id, ALICE), shares, "the court's winner");
    }

    function test_claim_paysABatchOnceEach() public {
        uint256[] memory ids = new uint256[](3);
        (ids[0], ids[1], ids[2]) = (id, stack.create(32), id);
        uint256 won = stack.buy(id, ALICE, 1, 10 ether) + stack.buy(ids[1], ALICE, 31, 10 ether);
        stack.decide(id, 1);
        stack.decide(ids[1], 31);
        vm.assertEq(market.claim(ALICE, ids), won, "both markets");
    }

    function test_rewardProviders_isOnlyForTheCourtBeforeTheEnd() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotCourt.selector, address(this)));
        market.rewardProviders{value: 1}(id, 1);
        stack.decide(id, 1);
        market.finalize(id);
        vm.expectRevert(IMarket.AlreadyFinal.selector);
        _rewardProviders(1);
    }

    function test_rewardProviders_paysEvenOnAVoid() public {
        stack.add(id, ALICE, 3000 ether);
        stack.decide(id, 2);
        _rewardProviders(8 ether);
        vm.assertEq(stack.claim(id, ALICE), 3006 ether, "refund and three quarters");
    }

    function test_rewardProviders_burnsIfNoneIsLeft() public {
        stack.decide(id, 1);
        stack.remove(id, CREATOR, 1000 ether);
        _rewardProviders(8 ether);
        vm.expectEmit();
        emit IMarket.VerdictFinalized(id, 1, 8 ether);
        vm.assertEq(stack.claim(id, CREATOR), 100 ether, "only the bond");
    }

    function _rewardProviders(uint256 amount) private {
        vm.deal(address(court), amount);
        vm.prank(address(court));
        market.rewardProviders{value: amount}(id, amount);
    }
}
