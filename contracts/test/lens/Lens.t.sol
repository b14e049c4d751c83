// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Lens} from "../../src/lens/Lens.sol";
import {ScriptedTestBase} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract ArbSysMock {
    function arbBlockNumber() external pure returns (uint256) {
        return 300_000_000;
    }
}

contract LensTest is ScriptedTestBase {
    address private constant ARB_SYS = address(100);

    function test_snapshot_returnsTheChainsOwnBlockNumber() public {
        Lens lens = new Lens(market);
        vm.roll(21_000_000);
        vm.assertEq(lens.snapshot().blockNumber, 21_000_000, "without ArbSys");

        vm.etch(ARB_SYS, address(new ArbSysMock()).code);
        vm.assertEq(lens.snapshot().blockNumber, 300_000_000, "on Arbitrum");

        vm.etch(ARB_SYS, hex"fe");
        vm.assertEq(lens.snapshot{gas: 200_000}().blockNumber, 21_000_000, "with a call that consumes all its gas");
    }
}
