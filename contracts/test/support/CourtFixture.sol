// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {Briefs} from "../../src/court/Briefs.sol";
import {CaseRecords} from "../../src/court/CaseRecords.sol";
import {Clerk} from "../../src/court/Clerk.sol";
import {Court} from "../../src/court/Court.sol";
import {CourtPrompts} from "../../src/court/CourtPrompts.sol";
import {CourtRules} from "../../src/court/CourtRules.sol";
import {Filings} from "../../src/court/Filings.sol";
import {Hearings} from "../../src/court/Hearings.sol";
import {Vote} from "../../src/court/Vote.sol";
import {DemoToken} from "../../src/emulator/DemoToken.sol";
import {DemoVotes} from "../../src/emulator/DemoVotes.sol";
import {Fees, IOracle, JobKind, JobState} from "../../src/interfaces/IOracle.sol";
import {Market} from "../../src/market/Market.sol";
import {OperatorOracle} from "../../src/oracle/OperatorOracle.sol";
import {
    Case,
    Challenge,
    Claim,
    CloseReason,
    Exhibit,
    Pleading,
    Role,
    Ruling,
    Stage,
    Task,
    TaskKind,
    TaskState
} from "../../src/types/Case.sol";
import {NextStep} from "../../src/types/Resolution.sol";
import {ScriptedOracle} from "./ScriptedOracle.sol";
import {ALICE, BOB, CREATOR, FUNDS, STARTER, Stack} from "./Stack.sol";
import {vm} from "./Vm.sol";

uint96 constant STAKE = 100 ether;
uint96 constant BOND_FLOOR = 10 ether;
/// @dev 2% of the 1,000 that a market of `Stack` opens with.
uint96 constant BOND = 20 ether;
uint32 constant WINDOW = 1 days;
address constant WHALE = address(0x77 * 2 ** 152);
string constant MODEL = "deepseek-ai/DeepSeek-V4-Flash-0731";
string constant PAGE = "https://stats.example/yamal";
string constant PASSAGE = "Yamal created 88 chances.";
bytes constant NO_FINDINGS =
    '{"entries":[{"id":"no-evidence","text":"Nothing was found.","source":"https://stats.example"}]}';

/// @notice The real court on a `Stack`, and the steps that its tests share.
/// @dev A panel is written as one letter a seat. C, R and I are the rulings of a two-party case, and in a market case
/// the outcomes 0, 1 and 2. A digit is that outcome. U is C with a made-up quote, M is not JSON, and F is a failed job.
contract CourtFixture {
    using LibString for string;

    Stack public stack = Stack(vm.deployCode("Stack.sol:Stack"));
    /// @notice The back end. Unless there are executors, it is `oracle`.
    IOracle public backend;
    ScriptedOracle public oracle;
    Market public market;
    Court public court;
    Hearings public hearings;
    Filings public filings;
    CaseRecords public records;
    Clerk public clerk;
    Vote public vote;
    DemoToken public token;
    DemoVotes public votes;

    /// @notice The text that each page has on both sides of a passage.
    string public pagePadding;
    /// @notice The words that seats quote, and whose passages an extraction ranks.
    string public quote = "created 88 chances";
    bytes public researchReply = NO_FINDINGS;
    /// @notice An executor that reports every passage as absent, and ranks the last passages first.
    address public dishonestExecutor;

    /// @param executorCount Zero for the scripted oracle, which has Ritual's limits. Otherwise an `OperatorOracle`'s.
    function deploy(bool withToken, bool withVotes, uint256 executorCount) external {
        if (withToken) token = new DemoToken(18);
        if (withVotes) votes = new DemoVotes();
        // The oracle, `Filings`, `Briefs`, `CaseRecords`, `CourtRules` and `CourtPrompts` come first.
        uint256 clerkNonce = vm.getNonce(address(this)) + 6;
        clerk = Clerk(vm.computeCreateAddress(address(this), clerkNonce));
        hearings = Hearings(vm.computeCreateAddress(address(this), clerkNonce + 2));
        court = Court(vm.computeCreateAddress(address(this), clerkNonce + 3));
        if (executorCount == 0) backend = oracle = new ScriptedOracle();
        else _deployOperatorOracle(executorCount);
        stack.setMinLiquidity(BOND_FLOOR);
        (market,) = stack.deploy(address(token), backend, address(court));
        _deployCourt();

        address[5] memory accounts = [CREATOR, ALICE, BOB, STARTER, WHALE];
        vm.deal(WHALE, FUNDS);
        for (uint256 i; withToken && i < accounts.length; ++i) {
            token.mint(accounts[i], FUNDS);
            vm.startPrank(accounts[i]);
            token.approve(address(market), FUNDS);
            token.approve(address(court), FUNDS);
            vm.stopPrank();
        }
    }

    function setPagePadding(string calldata text) external {
        pagePadding = text;
    }

    function setQuote(string calldata text) external {
        quote = text;
    }

    function setResearchReply(bytes calldata reply) external {
        researchReply = reply;
    }

    function setDishonestExecutor(address executor) external {
        dishonestExecutor = executor;
    }

    function createClaim() public pure returns (Claim memory) {
        return Claim({
            text: "Yamal created more chances.", respondent: BOB, stake: STAKE, window: WINDOW, model: MODEL, cliType: 6
        });
    }

    function createPleading(uint256 exhibitCount) public pure returns (Pleading memory) {
        return createPleading("The page shows it.", exhibitCount, PASSAGE);
    }

    function createPleading(string memory statement, uint256 exhibitCount, string memory passage)
        public
        pure
        returns (Pleading memory pleading)
    {
        (pleading.statement, pleading.exhibits) = (statement, new Exhibit[](exhibitCount));
        for (uint256 i; i < exhibitCount; ++i) {
            pleading.exhibits[i] = Exhibit({url: PAGE, passage: passage});
        }
    }

    function getCallValue(bool isMarketCase, Role role, Pleading memory pleading, uint256 amount)
        public
        view
        returns (uint256)
    {
        uint256 pageCount = pleading.exhibits.length + pleading.challengedEntries.length;
        return filings.getPleadingFee(isMarketCase, role, pageCount) + (address(token) == address(0) ? amount : 0);
    }

    /// @notice Returns a dossier of `texts`, and an answer for `outcome` that cites them all and quotes "71 chances".
    function createVerdictTexts(string[] memory texts, uint256 outcome)
        external
        pure
        returns (bytes memory dossier, bytes memory reply)
    {
        for (uint256 i; i < texts.length; ++i) {
            bytes memory id = abi.encodePacked("e", LibString.toString(i + 1), '"');
            dossier = abi.encodePacked(dossier, i == 0 ? '{"id":"' : ',{"id":"', id, ',"subject":"Pedri","tier":1,');
            dossier = abi.encodePacked(dossier, '"source":"https://stats.example/p","text":"', texts[i], '"}');
            reply = abi.encodePacked(reply, i == 0 ? '"dossier://' : ',"dossier://', id);
        }
        dossier = abi.encodePacked('{"entries":[', dossier, "]}");
        reply = abi.encodePacked('{"citations":[', reply, '],"outcome":', LibString.toString(outcome));
        reply = abi.encodePacked(reply, ',"confidence_bps":8000,"driving_tier":1,"subject_ref":"Pedri",');
        reply = abi.encodePacked(reply, '"rationale":"He leads.","quote":"71 chances"}');
    }

    /// @notice Runs a round in which both researchers give `dossier` and every seat gives `reply`.
    function judge(uint256 marketId, bytes memory dossier, bytes memory reply) external {
        stack.start(marketId, STARTER);
        for (uint256 phase; phase < 2; ++phase) {
            uint64[] memory jobIds = stack.listOpenJobs(marketId);
            for (uint256 i; i < jobIds.length; ++i) {
                answerJob(jobIds[i], phase == 0 ? dossier : reply);
            }
            for (uint256 i; i < 8 && stack.resolver().getProgress(marketId).nextStep == NextStep.Advance; ++i) {
                stack.resolver().advance(marketId);
            }
        }
        vm.assertGt(stack.resolver().resolution(marketId).verdictAt, 0, "a verdict");
    }

    function file(Claim memory claim, Pleading memory pleading) public returns (uint256) {
        uint256 value = getCallValue(false, Role.Claimant, pleading, claim.stake);
        vm.prank(ALICE);
        return court.file{value: value}(claim, pleading);
    }

    function dispute(uint256 marketId, address party, uint8 outcome, Pleading memory pleading)
        public
        returns (uint256)
    {
        // forge-lint: disable-next-line(unsafe-typecast)
        Challenge memory evidence = Challenge(outcome, uint96(court.bondFor(marketId)), pleading);
        uint256 value = getCallValue(true, Role.Claimant, pleading, evidence.maxBond);
        vm.prank(party);
        return court.disputeAttestation{value: value}(marketId, evidence);
    }

    /// @notice Joins a market case, or appeals it if that is due.
    function join(uint256 id, address party, uint8 result, Pleading memory pleading) public {
        Case memory caseData = hearings.caseOf(id);
        bool isAppeal = caseData.stage == Stage.AwaitingAppeal && caseData.appellant == address(0);
        uint256 value = getCallValue(true, Role.Respondent, pleading, caseData.params.stake * (isAppeal ? 2 : 1));
        vm.prank(party);
        court.join{value: value}(id, result, pleading);
    }

    function answer(uint256 id, address party, Pleading memory pleading) public {
        Case memory caseData = hearings.caseOf(id);
        uint256 value = getCallValue(caseData.params.marketId != 0, Role.Respondent, pleading, caseData.params.stake);
        vm.prank(party);
        court.answer{value: value}(id, pleading);
    }

    function appeal(uint256 id, address party, Pleading memory pleading) public {
        Case memory caseData = hearings.caseOf(id);
        bool isMarketCase = caseData.params.marketId != 0;
        uint256 value =
            getCallValue(isMarketCase, Role.Appellant, pleading, caseData.params.stake * (isMarketCase ? 2 : 1));
        vm.prank(party);
        court.appeal{value: value}(id, pleading);
    }

    /// @notice A two-party case of ALICE against BOB, before the panel of three.
    function startHearing() external returns (uint256 id) {
        id = file(createClaim(), createPleading(1));
        runJobs(id);
        answer(id, BOB, createPleading(1));
        runJobs(id);
    }

    /// @notice A market case before the panel of three. A zero respondent leaves the verdict undefended.
    function startHearing(uint256 marketId, address party, uint8 outcome, address respondent)
        external
        returns (uint256 id)
    {
        id = dispute(marketId, party, outcome, createPleading(1));
        if (respondent != address(0)) answer(id, respondent, createPleading(1));
        closeEvidence(id);
    }

    /// @notice Reads the exhibits, lets an evidence period end, and runs the jobs that precede the panel.
    function closeEvidence(uint256 id) public {
        runJobs(id);
        expireStage(id);
        runJobs(id);
    }

    /// @notice Answers every job but those of seats, until none is left.
    function runJobs(uint256 id) public {
        while (this.runNextJob(id)) {}
    }

    /// @dev External, so that its memory is freed.
    /// @return hasChanged False if there was nothing to do.
    function runNextJob(uint256 id) external returns (bool hasChanged) {
        (uint64 jobId, bytes memory reply) = prepareNextReply(id);
        if (jobId != 0) answerJob(jobId, reply);
        return jobId != 0 || advance(id);
    }

    /// @return hasChanged Whether the call changed the case or its tasks.
    function advance(uint256 id) public returns (bool hasChanged) {
        bytes32 stateHash = hashState(id);
        hearings.advance(id);
        return hashState(id) != stateHash;
    }

    function hashState(uint256 id) public view returns (bytes32) {
        Case memory caseData = hearings.caseOf(id);
        return keccak256(abi.encode(caseData.logHeadHash, caseData.stage, caseData.phase, hearings.tasksOf(id).length));
    }

    /// @return jobId The oldest running job that is not a seat's, or zero.
    /// @return reply Its default answer.
    function prepareNextReply(uint256 id) public view returns (uint64 jobId, bytes memory reply) {
        Task[] memory tasks = hearings.tasksOf(id);
        TaskKind taskKind;
        for (uint256 i; i < tasks.length; ++i) {
            if (!_isRunning(tasks[i]) || _isSeat(tasks[i]) || (jobId != 0 && jobId < tasks[i].jobId)) continue;
            (jobId, taskKind) = (tasks[i].jobId, tasks[i].taskKind);
        }
        if (jobId == 0) return (jobId, reply);
        string memory prompt = getPrompt(jobId);
        bool isDishonest = backend.job(jobId).executor == dishonestExecutor;
        if (taskKind == TaskKind.Screen) reply = '{"decision":"ADMIT"}';
        else if (taskKind == TaskKind.Research) reply = researchReply;
        else if (taskKind == TaskKind.Extraction) reply = _buildRanking(prompt, isDishonest);
        else reply = _buildSnapshot(prompt, isDishonest);
    }

    /// @notice Returns a running job's prompt, which must fit the back end's limit.
    function getPrompt(uint64 jobId) public view returns (string memory prompt) {
        prompt = hearings.requestOf(jobId).prompt;
        bool isChat = backend.job(jobId).kind == JobKind.Inference;
        vm.assertLe(bytes(prompt).length, isChat ? backend.budgets().messages : backend.budgets().agentPrompt, "prompt");
    }

    /// @notice Returns the running jobs of seats, in the order of the seats.
    function listSeatJobs(uint256 id) public view returns (uint64[] memory jobIds) {
        Task[] memory tasks = hearings.tasksOf(id);
        jobIds = new uint64[](5);
        uint256 count;
        for (uint256 seat; seat < 5; ++seat) {
            for (uint256 i; i < tasks.length; ++i) {
                if (_isSeat(tasks[i]) && tasks[i].slot == seat && _isRunning(tasks[i])) {
                    jobIds[count++] = tasks[i].jobId;
                }
            }
        }
        assembly ("memory-safe") {
            mstore(jobIds, count)
        }
    }

    /// @notice Runs the other jobs, and then ends the running seats, in order.
    function answerSeats(uint256 id, bytes memory panel) public {
        runJobs(id);
        uint64[] memory jobIds = listSeatJobs(id);
        vm.assertGe(jobIds.length, panel.length, "running seats");
        for (uint256 i; i < panel.length; ++i) {
            endSeat(jobIds[i], panel[i]);
        }
    }

    function endSeat(uint64 jobId, bytes1 letter) public {
        getPrompt(jobId);
        if (letter == "F") return failJob(jobId);
        if (letter == "M") return answerJob(jobId, "I cannot say.");
        string memory label = letter == "R" ? "RESPONDENT" : letter == "I" ? "INCONCLUSIVE" : "CLAIMANT";
        // forge-lint: disable-next-line(unsafe-typecast)
        bytes1 digit = letter <= "9" ? letter : letter == "R" ? bytes1("1") : letter == "I" ? bytes1("2") : bytes1("0");
        bytes memory start = abi.encodePacked('{"ruling":"', label, '","outcome":', digit, ',"reasons":"Count them.",');
        answerJob(jobId, abi.encodePacked(start, '"quote":"', letter == "U" ? "created 99 chances" : quote, '"}'));
    }

    function answerJob(uint64 jobId, bytes memory text) public {
        if (address(oracle) != address(0)) return oracle.answer(jobId, text);
        vm.prank(backend.job(jobId).executor);
        OperatorOracle(address(backend)).answer(jobId, text, MODEL, 0);
    }

    function failJob(uint64 jobId) public {
        if (address(oracle) != address(0)) return oracle.fail(jobId);
        vm.prank(backend.job(jobId).executor);
        OperatorOracle(address(backend)).fail(jobId, "executor error");
    }

    /// @notice Waits for the end of every pause, and runs the due jobs. STARTER pays where that is needed.
    function retry(uint256 id) public {
        Task[] memory tasks = hearings.tasksOf(id);
        for (uint256 i; i < tasks.length; ++i) {
            if (tasks[i].retryAt > vm.getBlockTimestamp()) vm.warp(tasks[i].retryAt);
        }
        (uint256 count, uint256 fee) = hearings.retryFee(id);
        vm.prank(STARTER);
        if (count == 0) hearings.advance(id);
        else hearings.retry{value: fee}(id, address(0));
    }

    /// @notice Has the running seats fail, both now and when they are retried shortly before the deadline, and lets it pass.
    function runOutage(uint256 id, bytes memory failures) external {
        answerSeats(id, failures);
        vm.warp(hearings.caseOf(id).deadline - 3 hours);
        retry(id);
        answerSeats(id, failures);
        expireStage(id);
    }

    function expireStage(uint256 id) public {
        uint256 deadline = hearings.caseOf(id).deadline;
        if (vm.getBlockTimestamp() <= deadline) vm.warp(deadline + 1);
        while (advance(id)) {}
    }

    function getCourtBalance() external view returns (uint256) {
        return address(token) == address(0) ? address(court).balance : token.balanceOf(address(court));
    }

    function expectStage(uint256 id, Stage stage) public view {
        vm.assertEq(uint256(hearings.caseOf(id).stage), uint256(stage), "stage");
    }

    /// @notice For a court that has heard nothing but this case.
    function expectClosed(uint256 id, CloseReason closeReason, Ruling ruling, uint256[4] memory aliceBobProvidersBurned)
        external
        view
    {
        Case memory caseData = hearings.caseOf(id);
        expectStage(id, Stage.Closed);
        vm.assertEq(uint256(caseData.closeReason), uint256(closeReason), "ending");
        vm.assertEq(uint256(caseData.ruling), uint256(ruling), "ruling");
        vm.assertEq(court.owed(ALICE), aliceBobProvidersBurned[0], "claimant");
        vm.assertEq(court.owed(BOB), aliceBobProvidersBurned[1], "respondent");
        vm.assertEq(
            caseData.params.marketId == 0 ? 0 : market.pool(caseData.params.marketId).rewards,
            aliceBobProvidersBurned[2],
            "providers"
        );
        vm.assertEq(court.burned(), aliceBobProvidersBurned[3], "burned");
        vm.assertEq(
            this.getCourtBalance(), court.owed(ALICE) + court.owed(BOB) + court.burned(), "nothing is left over"
        );
    }

    function _deployOperatorOracle(uint256 executorCount) private {
        address[] memory executors = new address[](executorCount);
        for (uint160 i; i < executorCount; ++i) {
            executors[i] = address(0xE000 + i);
        }
        string[] memory models = new string[](1);
        models[0] = MODEL;
        Fees memory fees = Fees({research: 0.2 ether, inference: 0.07 ether, snapshot: 0.2 ether});
        backend = new OperatorOracle(stack.resolverAddress(), address(hearings), executors, models, fees);
    }

    function _deployCourt() private {
        filings = new Filings(market, backend);
        Briefs briefs = new Briefs(market, stack.registry());
        records = new CaseRecords(address(clerk));
        CourtRules rules = new CourtRules();
        CourtPrompts prompts = new CourtPrompts(briefs, records);
        new Clerk(hearings, filings, rules, prompts);
        vote = new Vote(address(court), market, address(votes));
        new Hearings(court, backend, clerk);
        vm.assertEq(address(new Court(market, hearings, filings, vote)), address(court), "the predicted address");
    }

    /// @dev A passage with the word "invented" is absent, and one with "offline" has an unreadable page.
    function _buildSnapshot(string memory prompt, bool isDishonest) private view returns (bytes memory) {
        string memory passage = prompt.slice(prompt.indexOf("<passage>") + 9, prompt.indexOf("</passage>"));
        if (isDishonest || passage.contains("invented")) return '{"status":"ABSENT"}';
        if (passage.contains("offline")) return '{"status":"UNREADABLE"}';
        string memory excerpt = string.concat(pagePadding, " ", passage, " ", pagePadding);
        return abi.encodePacked('{"status":"FOUND","excerpt":', excerpt.escapeJSON(true), "}");
    }

    function _buildRanking(string memory prompt, bool isDishonest) private view returns (bytes memory) {
        string[] memory lines = prompt.slice(prompt.indexOf("<passages>")).split("\\n");
        string memory numbers;
        for (uint256 i = 1; i + 2 < lines.length; ++i) {
            if (lines[i].contains(quote) == isDishonest) continue;
            string memory number = LibString.toString(i);
            numbers = bytes(numbers).length == 0 ? number : string.concat(number, ",", numbers);
        }
        return abi.encodePacked('{"passages":[', numbers, "]}");
    }

    function _isRunning(Task memory task) private view returns (bool) {
        return task.state == TaskState.Open && backend.job(task.jobId).state == JobState.Running;
    }

    function _isSeat(Task memory task) private pure returns (bool) {
        return task.taskKind == TaskKind.Seat || task.taskKind == TaskKind.ReviewSeat;
    }
}
