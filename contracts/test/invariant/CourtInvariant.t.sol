// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Court} from "../../src/court/Court.sol";
import {Hearings} from "../../src/court/Hearings.sol";
import {JobError, JobState} from "../../src/interfaces/IOracle.sol";
import {
    Case,
    Claim,
    INVALID_MARKET,
    MarketDisputeState,
    Ruling,
    Stage,
    Task,
    TaskKind,
    TaskState,
    VoteStage
} from "../../src/types/Case.sol";
import {DisputeStatus} from "../../src/types/Resolution.sol";
import {UNRESOLVABLE} from "../../src/types/Terms.sol";
import {CourtFixture, WHALE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, CREATOR, STARTER} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

/// @notice Performs valid actions of parties and executors, and advances time, in random order. No action may revert.
contract CourtHandler {
    uint256 private constant MAX_CASES = 3;

    CourtFixture private immutable FIXTURE;
    Court private immutable COURT;
    Hearings private immutable HEARINGS;
    uint256 private immutable MARKET_ID;
    uint256 private immutable DISPUTES_CLOSE_AT;

    uint256 public paidIn;
    uint256 public paidOut;
    mapping(uint256 caseId => uint256) public depositedIn;
    /// @dev The ABI-encoded `DisputeStatus` when the market could first be finalized.
    bytes public finalStatus;

    modifier recordFinalStatus() {
        _;
        DisputeStatus memory status = COURT.getDisputeStatus(MARKET_ID);
        if (finalStatus.length == 0 && !status.disputed && vm.getBlockTimestamp() > DISPUTES_CLOSE_AT) {
            finalStatus = abi.encode(status);
        }
    }

    constructor(CourtFixture fixture, uint256 marketId) {
        (FIXTURE, COURT, HEARINGS, MARKET_ID) = (fixture, fixture.court(), fixture.hearings(), marketId);
        DISPUTES_CLOSE_AT = vm.getBlockTimestamp() + Samples.DISPUTE_WINDOW;
    }

    receive() external payable {}

    function file(uint256 seed) external recordFinalStatus {
        if (seed % 3 != 0 && vm.getBlockTimestamp() <= DISPUTES_CLOSE_AT) {
            uint8 result = [0, 0, UNRESOLVABLE, INVALID_MARKET][(seed >> 8) % 4];
            _recordDeposit(
                FIXTURE.dispute(MARKET_ID, ALICE, result, FIXTURE.createPleading(1)), COURT.bondFor(MARKET_ID)
            );
        } else if (HEARINGS.caseCount() < MAX_CASES) {
            Claim memory claim = FIXTURE.createClaim();
            // forge-lint: disable-next-line(unsafe-typecast)
            claim.stake = uint96(bound(seed, 1, 1e21));
            _recordDeposit(FIXTURE.file(claim, FIXTURE.createPleading(1)), claim.stake);
        }
    }

    /// @dev Takes one case a few steps on, so that short runs reach the late stages.
    function advanceCase(uint256 seed) external recordFinalStatus {
        if (HEARINGS.caseCount() == 0) return;
        uint256 id = bound(seed, 1, HEARINGS.caseCount());
        for (uint256 step; step < 4; ++step) {
            uint256 random = uint256(keccak256(abi.encode(seed, step, HEARINGS.caseOf(id).logHeadHash)));
            _performAction(id, random);
            _endJobs(id, random >> 16);
        }
    }

    function wait(uint256 duration) external recordFinalStatus {
        vm.warp(vm.getBlockTimestamp() + bound(duration, 1, 20 hours));
    }

    function vote(bool overturn) external recordFinalStatus {
        MarketDisputeState memory state = COURT.disputeState(MARKET_ID);
        uint256 time = vm.getBlockTimestamp();
        if (state.cases == 0 || state.openCases != 0 || state.vote != VoteStage.None) return;
        if (time <= state.voteWindowStart || time > state.voteWindowStart + state.window) return;
        vm.prank(STARTER);
        COURT.callVote{value: 4 * state.bond}(MARKET_ID, "Look again.");
        paidIn += 4 * state.bond;
        uint8 outcome = overturn ? UNRESOLVABLE : 1;
        FIXTURE.vote().commit(MARKET_ID, keccak256(abi.encode(MARKET_ID, this, outcome, 0)));
        vm.warp(FIXTURE.vote().poll(MARKET_ID).revealBy);
        FIXTURE.vote().reveal(MARKET_ID, address(this), outcome, 0);
    }

    function withdraw(uint256 actorSeed) external recordFinalStatus {
        address account = [ALICE, BOB, STARTER, WHALE][actorSeed % 4];
        if (COURT.owed(account) != 0) paidOut += COURT.withdraw(account);
    }

    function _recordDeposit(uint256 id, uint256 amount) private {
        paidIn += amount;
        depositedIn[id] += amount;
    }

    function _performAction(uint256 id, uint256 random) private {
        Case memory caseData = HEARINGS.caseOf(id);
        (uint256 retries,) = HEARINGS.retryFee(id);
        if (vm.getBlockTimestamp() > caseData.deadline || random % 4 == 0) {
            HEARINGS.advance(id);
        } else if (retries != 0) {
            FIXTURE.retry(id);
        } else if (caseData.stage == Stage.AwaitingAnswer || caseData.stage == Stage.AwaitingAppeal) {
            _submit(id, caseData, random >> 8);
        }
    }

    function _submit(uint256 id, Case memory caseData, uint256 random) private {
        uint256 deposit = caseData.params.stake;
        bool isAppeal = caseData.stage == Stage.AwaitingAppeal && caseData.appellant == address(0);
        if (caseData.params.marketId == 0) {
            if (!isAppeal) {
                FIXTURE.answer(id, BOB, FIXTURE.createPleading(1));
            } else {
                FIXTURE.appeal(id, caseData.ruling == Ruling.Claimant ? BOB : ALICE, FIXTURE.createPleading(random & 1));
            }
        } else if (random % 2 == 0) {
            return FIXTURE.expireStage(id);
        } else {
            uint8 result = isAppeal ? 0 : [0, 1, 1, UNRESOLVABLE][(random >> 4) % 4];
            FIXTURE.join(id, [ALICE, BOB, WHALE][(random >> 8) % 3], result, FIXTURE.createPleading(random >> 1 & 1));
            if (isAppeal) deposit *= 2;
        }
        _recordDeposit(id, deposit);
    }

    function _endJobs(uint256 id, uint256 random) private {
        Task[] memory tasks = HEARINGS.tasksOf(id);
        // forge-lint: disable-next-line(unsafe-typecast)
        bytes1 seatAnswer = bytes4("CCRI")[random % 4];
        for (uint256 i; i < tasks.length; ++i) {
            uint64 job = tasks[i].jobId;
            uint256 sample = (random >>= 8) % 24;
            if (tasks[i].state != TaskState.Open || FIXTURE.oracle().job(job).state != JobState.Running) continue;
            bool isSeat = tasks[i].taskKind == TaskKind.Seat || tasks[i].taskKind == TaskKind.ReviewSeat;
            if (sample == 1) FIXTURE.oracle().fail(job);
            else if (sample == 2) FIXTURE.oracle().end(job, JobError.None, '{"decision":"DISMISS","status":"ABSENT"}');
            // forge-lint: disable-next-line(unsafe-typecast)
            else if (isSeat) FIXTURE.endSeat(job, sample == 3 ? bytes1("I") : seatAnswer);
            else if (sample != 0) FIXTURE.runNextJob(id);
        }
    }
}

/// forge-config: default.invariant.runs = 24
/// forge-config: default.invariant.depth = 60
contract CourtInvariantTest is CourtTestBase {
    CourtHandler private handler;

    function setUp() public override {
        _deploy(false, true);
        fixture.votes().mint(vm.computeCreateAddress(address(this), vm.getNonce(address(this))), 1);
        vm.warp(vm.getBlockTimestamp() + 1);
        marketId = stack.create(2);
        stack.buy(marketId, ALICE, 0, 70 ether + 1);
        stack.buy(marketId, BOB, 1, 90 ether + 1);
        stack.judge(marketId, 1);
        handler = new CourtHandler(fixture, marketId);
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(handler);
    }

    function invariant_bondsBalance_andAFinalStatusNeverChanges() external view {
        uint256 atStake = court.disputeState(marketId).vote == VoteStage.Called ? 4 * court.bondFor(marketId) : 0;
        for (uint256 id = 1; id <= hearings.caseCount(); ++id) {
            if (hearings.caseOf(id).stage != Stage.Closed) atStake += handler.depositedIn(id);
        }
        uint256 owed = court.owed(ALICE) + court.owed(BOB) + court.owed(STARTER) + court.owed(WHALE);
        owed += court.owed(address(handler));
        vm.assertEq(fixture.getCourtBalance(), atStake + owed + court.burned(), "the court holds what it answers for");
        vm.assertEq(
            handler.paidIn(), fixture.getCourtBalance() + handler.paidOut() + market.pool(marketId).rewards, "in is out"
        );
        vm.assertEq(address(hearings).balance, 0, "the hearings hold nothing");
        if (handler.finalStatus().length != 0) {
            vm.assertEq(abi.encode(court.getDisputeStatus(marketId)), handler.finalStatus(), "standing");
        }
    }

    /// @notice Liveness: with an oracle that always reverts, any account can still close every case, and
    /// every payout and refund can be made.
    function afterInvariant() external {
        oracle.enableReverts();
        for (uint256 id = 1; id <= hearings.caseCount(); ++id) {
            for (uint256 i; i < 100 && hearings.caseOf(id).stage != Stage.Closed; ++i) {
                uint256 deadline = hearings.caseOf(id).deadline;
                if (vm.getBlockTimestamp() <= deadline) vm.warp(deadline + 1);
                hearings.advance(id);
            }
            fixture.expectStage(id, Stage.Closed);
        }
        vm.warp(vm.getBlockTimestamp() + 6 days);
        if (court.disputeState(marketId).vote == VoteStage.Called) court.closeVote(marketId);
        market.finalize(marketId);

        if (market.pool(marketId).result == UNRESOLVABLE) {
            vm.assertEq(
                market.claimable(marketId, ALICE) - market.holding(marketId, ALICE).award, 70 ether + 1, "refund"
            );
            vm.assertEq(market.claimable(marketId, BOB) - market.holding(marketId, BOB).award, 90 ether + 1, "refund");
        }

        address[6] memory accounts = [ALICE, BOB, STARTER, WHALE, CREATOR, address(handler)];
        for (uint256 i; i < accounts.length; ++i) {
            if (court.owed(accounts[i]) != 0) court.withdraw(accounts[i]);
            if (market.claimable(marketId, accounts[i]) != 0) stack.claim(marketId, accounts[i]);
        }
        vm.assertEq(fixture.getCourtBalance(), court.burned(), "only what was burned is left");
    }
}
