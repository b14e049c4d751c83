// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {IOracleClient, JobError} from "../../src/interfaces/IOracle.sol";
import {Blob} from "../../src/libraries/Blob.sol";
import {SharedBudget} from "../../src/resolution/SharedBudget.sol";
import {Budgets} from "../../src/types/Budgets.sol";
import {Challenge, INVALID_MARKET, Pleading, Role, Stage} from "../../src/types/Case.sol";
import {CaseLogAction, CaseLogEntry} from "../../src/types/CaseLogEntry.sol";
import {Terms} from "../../src/types/Terms.sol";
import {BOND, WHALE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {Tarball} from "../support/Tarball.sol";
import {vm} from "../support/Vm.sol";

/// @notice Runs cases at the largest accepted input. The fixture checks that each prompt fits, and this that each
/// transaction does. Writes `snapshots/court-gas.json`.
/// @dev Isolation runs each call of a test function as a transaction, with cold storage and the intrinsic cost.
/// forge-config: default.isolate = true
contract CourtGasTest is CourtTestBase {
    using LibString for string;

    /// @dev EIP-7825.
    uint256 private constant TRANSACTION_GAS_CAP = 16_777_216;

    /// @dev Two bytes after escaping.
    string private unit;
    uint256 private answerBytes;
    /// @dev Empty for 1,400 bytes of `unit`.
    string private pagePadding;

    function setUp() public override {}

    function test_largestVerdict_canBeDisputedUnderGasCap() external {
        _deploy(false, false, 1);
        (unit, answerBytes) = (unicode"é", 16_000);
        // Each excerpt reaches its limit of 6,000 bytes.
        pagePadding = LibString.repeat(unicode"—", 1700);
        _runCase("operator, non-ASCII", true);
    }

    function test_largestVerdictOfEscapes_canBeDisputedUnderGasCap() external {
        _deploy(false, false, 1);
        (unit, answerBytes) = ('"', 16_000);
        _runCase("operator, escapes", true);
    }

    function test_largestFramework_canBeDisputedUnderGasCap() external {
        _deploy(false, false, 1);
        (unit, answerBytes) = (unicode"é", 16_000);
        _runCase("operator, largest framework", false);
    }

    /// @dev A backtick takes one byte of the budget, and the most gas to compare with a quote.
    function test_largestFrameworkOfPunctuation_canBeDisputedUnderGasCap() external {
        _deploy(false, false, 1);
        (unit, answerBytes) = ("``", 16_000);
        _runCase("operator, punctuation", false);
    }

    function test_largestMarketOnRitual_fitsEveryPrompt() external {
        _deploy(false, false);
        (unit, answerBytes) = ('"', 12_000);
        _runCase("Ritual", true);
    }

    /// @dev External, like the next two, so that its memory is freed.
    /// @param isMarketLargest Whether the criteria, rather than judge.md, take what the smallest dossier leaves.
    function createVerdict(bool isMarketLargest) external {
        Budgets memory budgets = fixture.backend().budgets();
        uint256 judgeBytes = budgets.messages - SharedBudget.JUDGE_FRAME_BYTES - budgets.minDossier - 800;
        if (isMarketLargest) judgeBytes = judgeBytes > budgets.maxMarket ? judgeBytes - budgets.maxMarket : 4;
        // An archive has at most 24,000 bytes.
        if (judgeBytes > 18_000) judgeBytes = 18_000;
        Terms memory terms = stack.terms(32);
        terms.frameworkId = stack.registry().register(Tarball.framework("i", "{}", bytes(_fill(judgeBytes))), "", "");
        terms.criteria = _fill(
            Samples.findLongestCriteria(stack.prompts(), terms, stack.registry().partSizes(terms.frameworkId), budgets)
        );
        marketId = stack.create(terms, Samples.createEvenOdds(32), 1000 ether);

        string[] memory texts = new string[](32);
        for (uint256 i; i < texts.length; ++i) {
            texts[i] = string.concat(
                "71 chances ", LibString.toString(i), " ", _fill(budgets.minDossier / 32 - 60).escapeJSON()
            );
        }
        (bytes memory dossier, bytes memory reply) = fixture.createVerdictTexts(texts, 1);
        fixture.judge(marketId, dossier, this.pad(reply, 180));
    }

    /// @notice Adds members that no rule reads, so that `object` has the largest size and `valueCount` more values.
    function pad(bytes calldata object, uint256 valueCount) external view returns (bytes memory) {
        string memory padded =
            string.concat('"y":[', LibString.repeat("-0.0e+0,", valueCount), "0],", string(object[1:]));
        return bytes(
            string.concat('{"x":"', LibString.repeat("\\n", (answerBytes - bytes(padded).length - 8) / 2), '",', padded)
        );
    }

    function createPleading(uint8 firstEntry) external view returns (Pleading memory pleading) {
        pleading = fixture.createPleading(_fill(4000), 3, _fill(500));
        pleading.challengedEntries = new uint8[](3);
        for (uint8 i; i < 3; ++i) {
            pleading.exhibits[i].url = string.concat(pleading.exhibits[i].url, LibString.repeat("/%20", 68));
            pleading.challengedEntries[i] = firstEntry + i;
        }
    }

    function _fileCase(string memory name, bool isMarketLargest) private returns (uint256 id) {
        this.createVerdict(isMarketLargest);
        fixture.setPagePadding(bytes(pagePadding).length == 0 ? _fill(1400) : pagePadding);
        Challenge memory challenge = Challenge(INVALID_MARKET, BOND, this.createPleading(0));
        uint256 value = fixture.getCallValue(true, Role.Claimant, challenge.pleading, BOND);
        id = court.disputeAttestation{value: value, gas: TRANSACTION_GAS_CAP}(marketId, challenge);
        vm.snapshotGasLastCall("court-gas", string.concat(name, ": disputeAttestation"));
        vm.assertTrue(court.getDisputeStatus(marketId).disputed, "disputed");
    }

    /// @dev A `ScriptedOracle` would pass on the revert of the mocked callback.
    function _answerJob(uint64 jobId, bytes memory text) private {
        if (address(fixture.oracle()) == address(0)) fixture.answerJob(jobId, text);
        else fixture.oracle().end(jobId, JobError.None, text);
    }

    function _runCase(string memory name, bool isMarketLargest) private {
        uint256 id = _fileCase(name, isMarketLargest);
        fixture.join(id, WHALE, 1, this.createPleading(3));
        fixture.join(id, WHALE, 0, this.createPleading(6));

        // Without callbacks, `advance` does all of the work, and several answers are waiting for each call.
        vm.mockCallRevert(address(hearings), abi.encodePacked(IOracleClient.onJobEnded.selector), "");
        uint256 maxGas;
        for (uint256 i; hearings.caseOf(id).stage != Stage.Closed; ++i) {
            vm.assertLt(i, 400, "the case ends");
            this.answerRunningJobs(id);
            bytes32 stateHash = fixture.hashState(id);
            uint256 startGas = gasleft();
            hearings.advance{gas: TRANSACTION_GAS_CAP}(id);
            if (startGas - gasleft() > maxGas) maxGas = startGas - gasleft();
            if (fixture.hashState(id) == stateHash) this.waitOrPay(id);
        }
        // Rounded up, because it includes a few gas of this test's code, which depends on the files compiled with it.
        vm.snapshotValue("court-gas", string.concat(name, ": advance"), maxGas + 1000 - maxGas % 1000);
        vm.assertTrue(court.getDisputeStatus(marketId).changed, "changed");
        this.assertNoJobFailed(id);
    }

    /// @dev A job would fail if its answer were too costly to process.
    function assertNoJobFailed(uint256 id) external view {
        for (uint256 i; i < hearings.caseOf(id).logEntryCount; ++i) {
            CaseLogEntry memory entry = abi.decode(Blob.read(hearings.logEntryBlob(id, i)), (CaseLogEntry));
            vm.assertTrue(entry.action != CaseLogAction.Failed, "no job failed");
        }
    }

    /// @dev The first seat's first answer has a quote that every line is searched for in vain. The others need none.
    function answerRunningJobs(uint256 id) external {
        uint64[] memory jobIds = fixture.listSeatJobs(id);
        for (uint256 i; i < jobIds.length; ++i) {
            bool isQuoteless = fixture.getPrompt(jobIds[i]).contains("was refused") || i != 0;
            bytes memory reply =
                isQuoteless ? bytes('{"outcome":32}') : bytes('{"outcome":33,"quote":"not in the record"}');
            _answerJob(jobIds[i], this.pad(reply, 230));
        }
        for (uint256 i; i < 3; ++i) {
            (uint64 jobId, bytes memory reply) = fixture.prepareNextReply(id);
            if (jobId != 0) _answerJob(jobId, this.pad(reply, 230));
        }
    }

    function waitOrPay(uint256 id) external {
        (uint256 count,) = hearings.retryFee(id);
        if (count != 0) {
            fixture.retry(id);
        } else if (hearings.tasksOf(id).length == 0 && hearings.caseOf(id).stage == Stage.AwaitingAnswer) {
            vm.warp(hearings.caseOf(id).deadline + 1);
        }
    }

    /// @dev The final quotation mark makes `Escape` scan a text and then copy it byte by byte.
    function _fill(uint256 escapedBytes) private view returns (string memory) {
        return string.concat(unit.repeat(escapedBytes / 2 - 1), '"');
    }
}
