// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError, JobKind} from "../../src/interfaces/IOracle.sol";
import {Resolver} from "../../src/resolution/Resolver.sol";
import {Resolution, RoundPhase} from "../../src/types/Resolution.sol";
import {StepKind} from "../../src/types/Step.sol";
import {Terms, UNRESOLVABLE} from "../../src/types/Terms.sol";
import {Samples} from "../support/Samples.sol";
import {ScriptedOracle} from "../support/ScriptedOracle.sol";
import {ALICE, BOB, CREATOR, MIN_LIQUIDITY, STARTER, ScriptedTestBase, Stack} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Starts rounds and ends jobs in random order, with valid or invalid results, with or without a callback.
contract ResolverHandler {
    Stack private immutable STACK;
    Resolver private immutable RESOLVER;
    ScriptedOracle private immutable ORACLE;
    uint256 private immutable ID;

    constructor(Stack stack, ScriptedOracle oracle, uint256 id) {
        (STACK, RESOLVER, ORACLE, ID) = (stack, stack.resolver(), oracle, id);
    }

    /// @dev A revert is a refusal by the rules.
    function start(uint256 seed) external {
        if (seed % 4 == 0) {
            try STACK.start(ID, ALICE) {} catch {}
            return;
        }
        uint256 value = RESOLVER.investigationFee() + MIN_LIQUIDITY;
        vm.prank(BOB);
        try RESOLVER.startEarlyRound{value: value}(ID) {} catch {}
    }

    function end(uint256 seed) external {
        uint64[] memory jobIds = STACK.listOpenJobs(ID);
        for (uint256 i = seed % 2; i < jobIds.length; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            bool isResearch = ORACLE.job(jobIds[i]).kind == JobKind.Research;
            bytes memory text = isResearch ? Samples.DOSSIER : Samples.answer((seed >> 8) % 5 % 3, 9000);
            ORACLE.end(jobIds[i], seed % 8 == 0 ? JobError.Errored : JobError.None, seed % 8 == 1 ? bytes("?") : text);
            if (seed >> 16 & 1 == 0) RESOLVER.onJobEnded(jobIds[i]);
        }
    }

    function advanceTime(uint256 duration) external {
        vm.warp(vm.getBlockTimestamp() + duration % 70 minutes);
        RESOLVER.advance(ID);
        if (RESOLVER.getProgress(ID).isPaused) STACK.retry(ID);
    }

    /// @dev A revert is a refusal by the rules.
    function changeLiquidity(uint256 seed) external {
        address provider = [CREATOR, ALICE, BOB][seed % 3];
        uint256 liquidity = STACK.market().holding(ID, provider).liquidity;
        if (seed >> 8 & 1 == 0) {
            try STACK.add(ID, provider, (seed >> 16) % 100 ether) {} catch {}
        } else {
            try STACK.remove(ID, provider, liquidity / (1 + (seed >> 16) % 3)) {} catch {}
        }
    }

    function reopen() external {
        Resolution memory state = RESOLVER.resolution(ID);
        if (state.verdictAt == 0 || !state.isEarly) return;
        vm.prank(RESOLVER.COURT());
        RESOLVER.reopen(ID, ALICE);
    }
}

contract ResolverInvariantTest is ScriptedTestBase {
    ResolverHandler private handler;
    uint256 private otherMarketFunds;

    function setUp() public override {
        super.setUp();
        otherMarketFunds = address(market).balance;
        Terms memory terms = stack.terms(2);
        terms.earlyResolution = true;
        id = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        handler = new ResolverHandler(stack, oracle, id);
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    /// @dev One function, because Foundry runs a separate campaign for each.
    function invariantEveryJobIsPaidFor() public view {
        uint256 cost;
        for (uint64 jobId = oracle.jobCount(); jobId != 0; --jobId) {
            cost += oracle.job(jobId).kind == JobKind.Research ? 0.2 ether : 0.07 ether;
        }
        vm.assertGe(address(oracle).balance, cost, "fees");
        vm.assertEq(address(resolver).balance, 0, "the Resolver holds nothing");
    }

    /// @dev Whatever has happened, honest jobs from here on give a verdict, and the claims then empty the market.
    function afterInvariant() public {
        for (uint256 i; i < 50 && resolver.resolution(id).verdictAt == 0; ++i) {
            resolver.advance(id);
            Resolution memory state = resolver.resolution(id);
            if (state.verdictAt != 0) break;
            if (state.phase == RoundPhase.Idle) stack.start(id, STARTER);
            else if (resolver.getProgress(id).isPaused) stack.retry(id);
            else stack.answerAll(id, state.phase == RoundPhase.Research ? Samples.DOSSIER : Samples.answer(1, 9000));
        }
        _assertThreeSeatsAccepted();
        vm.warp(vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW + 1);
        market.finalize(id);
        address[4] memory accounts = [CREATOR, ALICE, BOB, STARTER];
        uint256 unsharedRewards = market.pool(id).rewards;
        for (uint256 i; i < accounts.length; ++i) {
            unsharedRewards -= market.holding(id, accounts[i]).rewards;
            if (market.claimable(id, accounts[i]) != 0) stack.claim(id, accounts[i]);
        }
        uint256 burned = market.pool(id).result == UNRESOLVABLE ? 100 ether : 0;
        // A bond that is lost after the last provider has left belongs to nobody.
        if (market.pool(id).liquidity == 0) burned += unsharedRewards;
        vm.assertGe(address(market).balance, otherMarketFunds + burned, "no other market pays");
        vm.assertLe(address(market).balance, otherMarketFunds + burned + 200, "only rounding is left");
    }

    function _assertThreeSeatsAccepted() private view {
        Resolution memory state = resolver.resolution(id);
        vm.assertGt(state.verdictAt, 0, "a verdict");
        uint256 acceptedCount;
        for (uint256 i = state.steps - 1; resolver.step(id, i).kind != StepKind.RoundStarted; --i) {
            if (resolver.step(id, i).kind == StepKind.VerdictAccepted) ++acceptedCount;
        }
        if (state.outcome == UNRESOLVABLE) vm.assertEq(state.round, uint256(3), "only round 3 voids");
        else vm.assertGe(acceptedCount, 3, "seats");
    }
}
