// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IOracle, JobState} from "../../src/interfaces/IOracle.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Market} from "../../src/market/Market.sol";
import {MarketAccounts} from "../../src/market/MarketAccounts.sol";
import {MarketOrders} from "../../src/market/MarketOrders.sol";
import {FrameworkRegistry} from "../../src/resolution/FrameworkRegistry.sol";
import {Harness} from "../../src/resolution/Harness.sol";
import {Prompts} from "../../src/resolution/Prompts.sol";
import {Resolver} from "../../src/resolution/Resolver.sol";
import {RoundClerk} from "../../src/resolution/RoundClerk.sol";
import {Resolution} from "../../src/types/Resolution.sol";
import {Step, StepKind} from "../../src/types/Step.sol";
import {Terms} from "../../src/types/Terms.sol";
import {Samples} from "./Samples.sol";
import {ScriptedCourt} from "./ScriptedCourt.sol";
import {ScriptedOracle} from "./ScriptedOracle.sol";
import {Tarball} from "./Tarball.sol";
import {vm} from "./Vm.sol";

address constant CREATOR = address(0xC0 * 2 ** 152);
address constant ALICE = address(0xA1 * 2 ** 152);
address constant BOB = address(0xB0 * 2 ** 152);
address constant STARTER = address(0x57 * 2 ** 152);
uint256 constant BOUNTY = 1 ether;
uint256 constant MIN_LIQUIDITY = 1e5;
uint256 constant FUNDS = 1e30;
uint256 constant NO_DEADLINE = type(uint256).max;

/// @notice The real contracts around a given oracle and court, and the steps that most tests share.
/// @dev A contract of its own rather than a base, so that it is compiled once and not for every test.
contract Stack {
    FrameworkRegistry public registry = new FrameworkRegistry();
    Prompts public prompts = new Prompts();
    Market public market;
    Resolver public resolver;
    bytes32 public frameworkId;
    bool private _native;
    uint256 private _minLiquidity = MIN_LIQUIDITY;

    /// @notice Replaces `MIN_LIQUIDITY` for the next `deploy`.
    function setMinLiquidity(uint256 amount) external {
        _minLiquidity = amount;
    }

    /// @notice Where `deploy` will put the Resolver, for an oracle or a court that must name it first.
    function resolverAddress() public view returns (address) {
        return vm.computeCreateAddress(address(this), vm.getNonce(address(this)) + 3);
    }

    function deploy(address collateral, IOracle oracle, address court) external returns (Market, Resolver) {
        vm.warp(1_800_000_000);
        IResolver predicted = IResolver(resolverAddress());
        Harness harness = new Harness();
        Market predictedMarket = Market(vm.computeCreateAddress(address(this), vm.getNonce(address(this)) + 1));
        RoundClerk clerk = new RoundClerk(predictedMarket, registry, prompts, harness, oracle);
        IOracle modelOracle = oracle.chargesFailures() ? oracle : IOracle(address(0));
        // The modules come last, so that the addresses before them do not depend on them.
        uint256 nonce = vm.getNonce(address(this));
        address[2] memory modules =
            [vm.computeCreateAddress(address(this), nonce + 2), vm.computeCreateAddress(address(this), nonce + 3)];
        market = new Market(collateral, predicted, clerk, modelOracle, modules, _minLiquidity, BOUNTY);
        resolver = new Resolver(market, clerk, oracle, court);
        new MarketOrders(collateral, predicted, modelOracle);
        new MarketAccounts(collateral, predicted, clerk, modelOracle);
        frameworkId = registry.register(Tarball.framework(), "", "");
        _native = collateral == address(0);
        vm.deal(CREATOR, FUNDS);
        vm.deal(ALICE, FUNDS);
        vm.deal(BOB, FUNDS);
        vm.deal(STARTER, FUNDS);
        return (market, resolver);
    }

    function terms(uint256 outcomes) public view returns (Terms memory) {
        return Samples.terms(frameworkId, outcomes);
    }

    /// @notice A market of 1,000 at even odds with a 2% fee.
    function create(uint256 outcomes) external returns (uint256) {
        return create(terms(outcomes), Samples.createEvenOdds(outcomes), 1000 ether);
    }

    function create(Terms memory marketTerms, uint16[] memory odds, uint256 amount) public returns (uint256) {
        vm.prank(CREATOR);
        return market.create{value: _native ? amount + amount / 10 + BOUNTY : 0}(marketTerms, odds, amount);
    }

    function buy(uint256 id, address trader, uint8 outcome, uint256 amount) external returns (uint256) {
        uint256 value = _getCallValue(id, trader, amount);
        vm.prank(trader);
        return market.buy{value: value}(id, outcome, amount, 0, NO_DEADLINE);
    }

    function sellAll(uint256 id, address trader, uint8 outcome) external returns (uint256) {
        uint256 shares = market.holding(id, trader).shares[outcome];
        vm.prank(trader);
        return market.sell(id, outcome, shares, 0, NO_DEADLINE);
    }

    function add(uint256 id, address provider, uint256 amount) external returns (uint256) {
        (uint256 value, uint256[] memory none) = (_getCallValue(id, provider, amount), createZeroBounds(id));
        vm.prank(provider);
        return market.addLiquidity{value: value}(id, amount, 0, none, NO_DEADLINE);
    }

    function remove(uint256 id, address provider, uint256 liquidity) external returns (uint256) {
        uint256[] memory none = createZeroBounds(id);
        vm.prank(provider);
        return market.removeLiquidity(id, liquidity, none, NO_DEADLINE);
    }

    function close(uint256 id) public {
        uint256 closesAt = market.pool(id).closesAt;
        if (vm.getBlockTimestamp() < closesAt) vm.warp(closesAt);
    }

    /// @notice Moves the clock to the opening of the next round, unless that has passed.
    function awaitRound(uint256 id) public {
        Resolution memory state = resolver.resolution(id);
        Terms memory marketTerms = market.termsOf(id);
        uint256 opensAt = state.round == 0 ? marketTerms.resolutionTime + marketTerms.researchDelay : state.nextAt;
        if (vm.getBlockTimestamp() < opensAt) vm.warp(opensAt);
    }

    /// @return The first researcher's job. The second's has the next id.
    function start(uint256 id, address starter) public returns (uint64) {
        awaitRound(id);
        uint256 fee = resolver.investigationFee();
        vm.prank(starter);
        resolver.startInvestigation{value: fee}(id);
        return listOpenJobs(id)[0];
    }

    /// @notice Waits for the end of the pause, and pays for the due jobs.
    function retry(uint256 id) external {
        uint256 dueAt = resolver.getProgress(id).dueAt;
        if (vm.getBlockTimestamp() < dueAt) vm.warp(dueAt);
        uint256 fee = resolver.getProgress(id).fee;
        vm.prank(STARTER);
        resolver.retryJudgment{value: fee}(id);
    }

    /// @notice Returns the market's jobs that have not ended, oldest first.
    function listOpenJobs(uint256 id) public view returns (uint64[] memory jobIds) {
        uint256 stepCount = resolver.resolution(id).steps;
        jobIds = new uint64[](5);
        uint256 count;
        for (uint256 i = stepCount < 10 ? 0 : stepCount - 10; i < stepCount && count < 5; ++i) {
            Step memory step = resolver.step(id, i);
            if (step.kind != StepKind.InvestigationStarted && step.kind != StepKind.JudgmentRequested) continue;
            if (resolver.ORACLE().job(step.jobId).state <= JobState.Running) jobIds[count++] = step.jobId;
        }
        assembly ("memory-safe") {
            mstore(jobIds, count)
        }
    }

    /// @notice Has a `ScriptedOracle` answer every open job with `text`.
    function answerAll(uint256 id, bytes memory text) public {
        uint64[] memory jobIds = listOpenJobs(id);
        for (uint256 i; i < jobIds.length; ++i) {
            ScriptedOracle(address(resolver.ORACLE())).answer(jobIds[i], text);
        }
    }

    /// @notice Has a `ScriptedOracle` give a verdict. The number of outcomes means unresolvable, after three rounds.
    function judge(uint256 id, uint256 outcome) public {
        while (resolver.resolution(id).verdictAt == 0) {
            start(id, STARTER);
            answerAll(id, Samples.DOSSIER);
            answerAll(id, Samples.answer(outcome));
        }
    }

    /// @notice Gives a verdict and lets its dispute window pass.
    function decide(uint256 id, uint256 outcome) external {
        judge(id, outcome);
        vm.warp(vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW + 1);
    }

    function claim(uint256 id, address account) external returns (uint256) {
        uint256[] memory ids = new uint256[](1);
        ids[0] = id;
        return market.claim(account, ids);
    }

    function createZeroBounds(uint256 id) public view returns (uint256[] memory) {
        return new uint256[](market.pool(id).outcomes);
    }

    // forge-lint: disable-next-item(unsafe-typecast)
    function _getCallValue(uint256 id, address payer, uint256 amount) private view returns (uint256) {
        int256 net = market.holding(id, payer).net;
        uint256 credit = net < 0 ? uint256(-net) : 0;
        return _native && amount > credit ? amount - credit : 0;
    }
}

/// @notice A native-coin deployment with a scripted oracle and court, and one binary market.
abstract contract ScriptedTestBase {
    Stack internal stack;
    ScriptedOracle internal oracle;
    ScriptedCourt internal court;
    Market internal market;
    Resolver internal resolver;
    uint256 internal id;
    uint256 internal closesAt;

    function setUp() public virtual {
        (stack, oracle, court) = (Stack(vm.deployCode("Stack.sol:Stack")), new ScriptedOracle(), new ScriptedCourt());
        (market, resolver) = stack.deploy(address(0), oracle, address(court));
        id = stack.create(2);
        closesAt = market.pool(id).closesAt;
    }
}
