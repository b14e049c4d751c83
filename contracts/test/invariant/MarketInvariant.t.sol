// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {Fpmm} from "../../src/market/Fpmm.sol";
import {Market} from "../../src/market/Market.sol";
import {Holding, Pool} from "../../src/types/Pool.sol";
import {Terms, UNRESOLVABLE} from "../../src/types/Terms.sol";
import {Samples} from "../support/Samples.sol";
import {ScriptedOracle} from "../support/ScriptedOracle.sol";
import {ALICE, BOB, BOUNTY, CREATOR, MIN_LIQUIDITY, NO_DEADLINE, STARTER, Stack} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

// forge-lint: disable-start(unsafe-typecast)

/// @notice Performs random actions in three live markets, and tracks each market's funds independently.
/// @dev A market that has paid everyone is checked and replaced, so a long run never goes idle.
contract MarketHandler {
    uint256 public constant LIVE = 3;

    Stack private immutable STACK;
    Market private immutable MARKET;
    address[4] public actors = [CREATOR, ALICE, BOB, STARTER];
    uint256[LIVE] public live;
    /// @dev What the contract's balance gained through calls on each market.
    mapping(uint256 id => uint256) public vault;
    /// @dev What each wallet has lost to each market, bond and bounty aside.
    mapping(uint256 id => mapping(address => uint256)) public spent;
    uint256 public lastTouched;

    constructor(Stack stack) {
        (STACK, MARKET) = (stack, stack.market());
    }

    modifier metered(uint256 slot, uint256 actorSeed) {
        (uint256 id, address actor) = (live[slot % LIVE], actors[actorSeed % 4]);
        (uint256 held, uint256 wallet) = (address(MARKET).balance, actor.balance);
        _;
        // These underflow, and so fail the run, if a call takes out more than its market or its caller put in.
        vault[id] = vault[id] + address(MARKET).balance - held;
        spent[id][actor] = spent[id][actor] + wallet - actor.balance;
        lastTouched = id;
    }

    function buy(uint256 slot, uint256 actorSeed, uint256 outcome, uint256 amount) external metered(slot, actorSeed) {
        uint256 id = live[slot % LIVE];
        try STACK.buy(id, actors[actorSeed % 4], _pickOutcome(id, outcome), _pickAmount(id, amount)) {}
        catch (bytes memory reason) {
            _assertExpectedRevert(reason);
        }
    }

    function sell(uint256 slot, uint256 actorSeed, uint256 seed, uint256 part) external metered(slot, actorSeed) {
        (uint256 id, address actor) = (live[slot % LIVE], actors[actorSeed % 4]);
        uint256[] memory shares = MARKET.holding(id, actor).shares;
        uint8 outcome = _pickOutcome(id, seed);
        while (outcome > 0 && shares[outcome] == 0) --outcome;
        vm.prank(actor);
        try MARKET.sell(id, outcome, _pickPart(shares[outcome], part), 0, NO_DEADLINE) {}
        catch (bytes memory reason) {
            _assertExpectedRevert(reason);
        }
    }

    function add(uint256 slot, uint256 actorSeed, uint256 amount) external metered(slot, actorSeed) {
        uint256 id = live[slot % LIVE];
        try STACK.add(id, actors[actorSeed % 4], _pickAmount(id, amount)) {}
        catch (bytes memory reason) {
            _assertExpectedRevert(reason);
        }
    }

    function remove(uint256 slot, uint256 actorSeed, uint256 part) external metered(slot, actorSeed) {
        (uint256 id, address actor) = (live[slot % LIVE], actors[actorSeed % 4]);
        try STACK.remove(id, actor, _pickPart(MARKET.holding(id, actor).liquidity, part)) {}
        catch (bytes memory reason) {
            _assertExpectedRevert(reason);
        }
    }

    /// @notice Lets up to a day pass, and settles a market that has been closed for a while.
    function wait(uint256 slot, uint256 seed) external {
        vm.warp(vm.getBlockTimestamp() + seed % 1 days);
        uint256 id = live[slot % LIVE];
        if (vm.getBlockTimestamp() < MARKET.pool(id).closesAt + 12 hours) return;
        _settle(id, seed);
        open(slot % LIVE, uint256(keccak256(abi.encode(seed, id))));
    }

    function open(uint256 slot, uint256 seed) public {
        uint256 outcomes = seed % 16 == 0 ? 32 : 2 + (seed >> 8) % 2 * ((seed >> 16) % 7);
        Terms memory terms = STACK.terms(outcomes);
        terms.feeBps = uint16((seed >> 24) % 3 == 0 ? 0 : (seed >> 32) % 501);
        terms.resolutionTime = terms.resolutionTime + uint32((seed >> 48) % 7 days) - 3 days;
        terms.poolClosesAt = terms.resolutionTime;
        uint16[] memory odds = Samples.createEvenOdds(outcomes);
        uint16 tilt = uint16((seed >> 72) % (odds[0] - 99));
        (odds[0], odds[1]) = (odds[0] - tilt, odds[1] + tilt);
        uint256 amount = MIN_LIQUIDITY * 10 ** ((seed >> 96) % 19) + (seed >> 104) % 1000;

        uint256 held = address(MARKET).balance;
        uint256 id = live[slot] = STACK.create(terms, odds, amount);
        (vault[id], spent[id][CREATOR]) = (address(MARKET).balance - held, amount);
        lastTouched = id;
    }

    function _settle(uint256 id, uint256 seed) private {
        Pool memory pool = MARKET.pool(id);
        if (vm.getBlockTimestamp() <= pool.closesAt + 30 days) STACK.decide(id, seed % (pool.outcomes + 1));
        MARKET.finalize(id);
        pool = MARKET.pool(id);
        bool void = pool.result == UNRESOLVABLE;

        for (uint256 i; i < 4; ++i) {
            address actor = actors[(seed % 4 + i) % 4];
            uint256 paid = MARKET.claimable(id, actor) == 0 ? 0 : STACK.claim(id, actor);
            vault[id] -= paid;
            if (void) {
                vm.assertEq(paid, spent[id][actor] + _getVoidExtras(id, actor, pool.forfeitsBond), "exact refund");
            }
        }
        uint256 bond = MARKET.holding(id, CREATOR).initialLiquidity / 10;
        if (void) vm.assertEq(vault[id], pool.forfeitsBond ? bond : 0, "only the bond is left");
        else vm.assertLe(vault[id], 200, "only rounding is left");
    }

    /// @dev A timeout returns the bond and the bounty. Otherwise `STARTER` has run three rounds.
    function _getVoidExtras(uint256 id, address actor, bool hasVerdict) private view returns (uint256) {
        if (actor == STARTER) return hasVerdict ? BOUNTY * 3 / 4 : 0;
        if (actor != CREATOR) return 0;
        return hasVerdict ? BOUNTY / 4 : BOUNTY + MARKET.holding(id, CREATOR).initialLiquidity / 10;
    }

    function _pickOutcome(uint256 id, uint256 seed) private view returns (uint8) {
        return uint8(seed % MARKET.pool(id).outcomes);
    }

    /// @dev From one unit to several times the pool.
    function _pickAmount(uint256 id, uint256 seed) private view returns (uint256) {
        return bound(seed >> 8, 1, (uint256(MARKET.pool(id).cash) * 4 >> (seed % 8 == 0 ? 60 : seed % 8)) + 100);
    }

    function _pickPart(uint256 whole, uint256 seed) private pure returns (uint256) {
        return seed % 3 == 0 ? whole : bound(seed, 0, whole);
    }

    /// @dev Any other revert, an overflow above all, fails the run.
    function _assertExpectedRevert(bytes memory reason) private pure {
        bytes4 cause = bytes4(reason);
        vm.assertTrue(
            cause == IMarket.TradingClosed.selector || cause == IMarket.AmountTooSmall.selector
                || cause == IMarket.CashCapExceeded.selector || cause == IMarket.LiquidityLocked.selector
                || cause == Fpmm.ReserveTooLow.selector,
            "an expected refusal"
        );
    }
}

contract MarketInvariantTest {
    struct FuzzSelector {
        address target;
        bytes4[] selectors;
    }

    Market private market;
    MarketHandler private trader;

    function setUp() public {
        Stack stack = Stack(vm.deployCode("Stack.sol:Stack"));
        (market,) = stack.deploy(address(0), new ScriptedOracle(), address(0));
        trader = new MarketHandler(stack);
        for (uint256 slot; slot < trader.LIVE(); ++slot) {
            trader.open(slot, uint256(keccak256(abi.encode(slot))));
        }
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(trader);
    }

    function excludeSelectors() external view returns (FuzzSelector[] memory excluded) {
        excluded = new FuzzSelector[](1);
        excluded[0] = FuzzSelector({target: address(trader), selectors: new bytes4[](1)});
        excluded[0].selectors[0] = MarketHandler.open.selector;
    }

    /// @dev One function, because Foundry runs a separate campaign for each.
    function invariantAccountingBalances() public view {
        _assertAccounting(trader.lastTouched());
    }

    function afterInvariant() public view {
        uint256 vaults;
        for (uint256 id = 1; id <= market.marketCount(); ++id) {
            if (!market.pool(id).isFinal) _assertAccounting(id);
            vaults += trader.vault(id);
        }
        vm.assertEq(address(market).balance, vaults, "the contract holds every vault");
    }

    function _assertAccounting(uint256 id) private view {
        Holding[4] memory held;
        for (uint256 i; i < 4; ++i) {
            held[i] = market.holding(id, trader.actors(i));
        }
        Pool memory pool = market.pool(id);
        _assertCashEqualsNetDeposits(id, pool, held);
        _assertCashCoversEveryOutcome(id, pool, held);
        vm.assertEq(trader.vault(id), pool.cash + held[0].initialLiquidity / 10 + BOUNTY, "the market's own money");
    }

    function _assertCashEqualsNetDeposits(uint256 id, Pool memory pool, Holding[4] memory held) private view {
        uint256 deposits;
        for (uint256 i; i < 4; ++i) {
            uint256 deposit = held[i].net > 0 ? uint256(held[i].net) : 0;
            vm.assertEq(deposit, trader.spent(id, trader.actors(i)), "a deposit is what its wallet lost");
            deposits += deposit;
        }
        vm.assertEq(pool.cash, deposits, "cash");
    }

    function _assertCashCoversEveryOutcome(uint256 id, Pool memory pool, Holding[4] memory held) private view {
        (uint256 credit, uint256 fees, uint256 liquidity) = (0, 0, 0);
        for (uint256 i; i < 4; ++i) {
            credit += held[i].net < 0 ? uint256(-held[i].net) : 0;
            fees += held[i].fees;
            liquidity += held[i].liquidity;
        }
        vm.assertLe(fees, pool.fees, "fees earned");
        vm.assertEq(liquidity, pool.liquidity, "liquidity");

        uint256[] memory reserves = market.reserves(id);
        for (uint256 o; o < reserves.length; ++o) {
            uint256 shares = held[0].shares[o] + held[1].shares[o] + held[2].shares[o] + held[3].shares[o];
            vm.assertEq(pool.cash, reserves[o] + shares + credit + pool.fees, "cash covers the outcome");
        }
    }
}
// forge-lint: disable-end(unsafe-typecast)
