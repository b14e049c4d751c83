// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LimitOrder} from "../../src/types/Order.sol";
import {Terms} from "../../src/types/Terms.sol";
import {OrderTestBase} from "../support/OrderTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, NO_DEADLINE} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

// forge-lint: disable-start(unsafe-typecast)

/// @notice Checks the stated bounds on a trade's gas, and writes `snapshots/order-gas.json`.
/// forge-config: default.isolate = true
contract OrderGasTest is OrderTestBase {
    uint256 private constant BINARY_BOUND = 1_500_000;
    uint256 private constant BOUND = 7_000_000;

    function test_requoteFillAndCollect() public {
        _cancel(ALICE, _bid(ALICE, 0, 50, 100 ether), true);
        uint32 orderId = _bid(ALICE, 0, 50, 98 ether);
        _recordGas("Place, from the balance");
        _cancel(ALICE, orderId, true);
        _recordGas("Cancel, to the balance");
        _bid(ALICE, 0, 50, 98 ether);
        _buy(25 ether);
        _buy(10 ether);
        _recordGas("Fill part of a level");
        _buy(15 ether);
        _recordGas("Fill a whole level");
        _collect(ALICE);
        _recordGas("Collect");
        vm.assertEq(_getShares(ALICE, 0), 98 ether, "the maker's shares");
    }

    function test_buy_paysNothingForExpiredOrders() public {
        Terms memory terms = stack.terms(2);
        (terms.resolutionTime, terms.poolClosesAt) = (terms.resolutionTime + 30 days, terms.poolClosesAt + 30 days);
        uint256 unusedId = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        id = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        _fillBook(false, 49, 1);
        vm.warp(vm.getBlockTimestamp() + 10 days);

        _buy(1 ether);
        _buy(500 ether);
        uint256 gasUsed = _recordGas("Buy past 126 expired orders");
        id = unusedId;
        _buy(1 ether);
        _buy(500 ether);
        vm.assertEq(_recordGas("Buy with no orders"), gasUsed, "gas");
    }

    function test_buy_staysInItsBoundInABinaryMarket() public {
        _fillBook(false, 49, 0);
        _buy(5000 ether);
        vm.assertLt(_recordGas("Worst buy, 2 outcomes"), BINARY_BOUND, "gas");
        vm.assertEq(_getAsks(1).length, 1, "20 of 21 levels are filled");
    }

    function test_trades_stayInTheirBoundWith32Outcomes() public {
        id = stack.create(stack.terms(32), Samples.createEvenOdds(32), 100_000 ether);
        _fillBook(true, 95, 0);
        _place(BOB, _createOrder(1, false, 99, 3e23));
        vm.assertLt(_recordGas("Worst limit order, 32 outcomes"), BOUND, "gas");
        vm.assertEq(_getAsks(1).length, 1, "20 of 21 levels are filled");
    }

    /// @dev Rests the smallest bid against Yes on outcome 1 at 21 prices from `bestPrice` down, in each lane from `firstLane`.
    function _fillBook(bool isNo, uint8 bestPrice, uint160 firstLane) private {
        // The clock is at 08:00 UTC on a Friday.
        uint8[7] memory expiryHours = [0, 1, 2, 16, 40, 64, 232];
        for (uint160 lane = firstLane; lane < 7; ++lane) {
            address maker = address(0x1000 + lane);
            vm.deal(maker, 1 ether);
            for (uint8 level; level < 21; ++level) {
                LimitOrder memory order = _createOrder(isNo ? 1 : 0, false, bestPrice - level, 1000);
                order.isNo = isNo;
                if (lane != 0) order.expiresAt = uint32(vm.getBlockTimestamp() + uint256(expiryHours[lane]) * 1 hours);
                _place(maker, order);
            }
        }
    }

    function _buy(uint256 amount) private {
        vm.prank(BOB);
        market.buy{value: amount}(id, 1, amount, 0, NO_DEADLINE);
    }

    function _recordGas(string memory name) private returns (uint256) {
        return vm.snapshotGasLastCall("order-gas", name);
    }
}
// forge-lint: disable-end(unsafe-typecast)
