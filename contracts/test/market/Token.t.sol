// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket, Permit} from "../../src/interfaces/IMarket.sol";
import {Collateral} from "../../src/libraries/Collateral.sol";
import {Market} from "../../src/market/Market.sol";
import {ScriptedOracle} from "../support/ScriptedOracle.sol";
import {ALICE, CREATOR, FUNDS, NO_DEADLINE, Stack} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";
import {ERC20} from "solady/tokens/ERC20.sol";
import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

/// @dev Can start taking a fee, as some real tokens can.
contract FeeOnTransferToken is ERC20 {
    bool public takesFee;

    function mint(address to, uint256 amount) external {
        _mint(to, amount);
    }

    function startTakingFee() external {
        takesFee = true;
    }

    function name() public pure override returns (string memory) {
        return "Fee on transfer";
    }

    function symbol() public pure override returns (string memory) {
        return "FEE";
    }

    function _afterTokenTransfer(address, address to, uint256) internal override {
        if (takesFee && to != address(0)) _burn(to, 1);
    }
}

contract TokenTest {
    uint256 private constant KEY = 0xA11CE;

    FeeOnTransferToken private token = new FeeOnTransferToken();
    Stack private stack;
    Market private market;
    uint256 private id;

    function setUp() public {
        stack = Stack(vm.deployCode("Stack.sol:Stack"));
        (market,) = stack.deploy(address(token), new ScriptedOracle(), address(0));
        _fund(CREATOR, FUNDS);
        _fund(ALICE, FUNDS);
        id = stack.create(2);
    }

    function test_buy_failsIfCoinIsSentToo() public {
        vm.expectRevert(abi.encodeWithSelector(Collateral.WrongValue.selector, 1, 0));
        market.buy{value: 1}(id, 0, 1 ether, 0, NO_DEADLINE);
    }

    function test_buy_failsWithoutAnAllowance() public {
        token.mint(address(this), 1 ether);
        vm.expectRevert(SafeTransferLib.TransferFromFailed.selector);
        market.buy(id, 0, 1 ether, 0, NO_DEADLINE);
    }

    function test_buy_failsIfTheTokenTakesAFee() public {
        token.startTakingFee();
        vm.expectRevert(abi.encodeWithSelector(Collateral.TokenTookFee.selector, 1 ether, 1 ether - 1));
        stack.buy(id, ALICE, 0, 1 ether);
    }

    function test_lifecycle_movesOnlyTokens() public {
        uint256 shares = stack.buy(id, ALICE, 1, 100 ether);
        stack.decide(id, 1);
        stack.claim(id, ALICE);
        vm.assertEq(token.balanceOf(ALICE), FUNDS - 100 ether + shares, "tokens");
        vm.assertEq(ALICE.balance, FUNDS, "coins");
    }

    function test_withPermit_buysInOneTransaction() public {
        (address owner, Permit memory permit) = _signPermit(5 ether);
        vm.prank(owner);
        market.withPermit(permit, abi.encodeCall(market.buy, (id, 1, 5 ether, 0, NO_DEADLINE)));
        vm.assertEq(market.holding(id, owner).net, 5 ether, "deposit");
        vm.assertEq(token.allowance(owner, address(market)), 0, "allowance left");
    }

    function test_withPermit_survivesAStolenPermitAndKeepsItsOwnersMoney() public {
        (address owner, Permit memory p) = _signPermit(5 ether);
        bytes memory call = abi.encodeCall(market.buy, (id, 1, 5 ether, 0, NO_DEADLINE));
        token.permit(owner, address(market), p.value, p.deadline, p.v, p.r, p.s);
        vm.expectRevert(SafeTransferLib.TransferFromFailed.selector);
        market.withPermit(p, call);

        vm.prank(owner);
        market.withPermit(p, call);
        vm.assertEq(market.holding(id, owner).net, 5 ether, "deposit");
    }

    function test_withPermit_passesOnTheInnerError() public {
        (, Permit memory permit) = _signPermit(0);
        vm.expectRevert(abi.encodeWithSelector(IMarket.UnknownMarket.selector, 9));
        market.withPermit(permit, abi.encodeCall(market.finalize, (9)));
    }

    function _fund(address account, uint256 amount) private {
        token.mint(account, amount);
        vm.prank(account);
        token.approve(address(market), amount);
    }

    function _signPermit(uint256 value) private returns (address owner, Permit memory permit) {
        owner = vm.addr(KEY);
        token.mint(owner, value);
        bytes32 typeHash =
            keccak256("Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)");
        bytes32 fields = keccak256(abi.encode(typeHash, owner, market, value, 0, NO_DEADLINE));
        (permit.value, permit.deadline) = (value, NO_DEADLINE);
        (permit.v, permit.r, permit.s) =
            vm.sign(KEY, keccak256(abi.encodePacked("\x19\x01", token.DOMAIN_SEPARATOR(), fields)));
    }
}
