// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobError, JobKind} from "../../../src/interfaces/IOracle.sol";
import {RitualOracle} from "../../../src/oracle/RitualOracle.sol";
import {Secrets} from "../../../src/oracle/ritual/Secrets.sol";
import {MODEL_REGISTRY, SECRETS_ACCESS, TEE_REGISTRY, WALLET} from "../../../src/oracle/ritual/System.sol";
import {RitualClientTestBase} from "../../support/RitualTestBase.sol";
import {vm} from "../../support/Vm.sol";

contract RitualSecretsTest is RitualClientTestBase {
    function test_lodgeSecret_rejectsBlobsThatCouldHoldASecondKey() public {
        vm.expectRevert(abi.encodeWithSelector(Secrets.MalformedSecret.selector, 203));
        this.storeSecret(FIRST, bytes.concat(blob, hex"00"), FIRST);
        vm.expectPartialRevert(Secrets.MalformedSecret.selector);
        this.storeSecret(FIRST, new bytes(202), FIRST);
        vm.expectPartialRevert(Secrets.KeyholderStartsWithZero.selector);
        vm.prank(address(0xFF));
        oracle.lodgeSecret(FIRST, blob, "");
    }

    function test_lodgeSecret_needsItsSignatureAndItsGrant() public {
        vm.expectRevert(Secrets.WrongSecretSignature.selector);
        this.storeSecret(FIRST, blob, SECOND);
        _getMock(address(SECRETS_ACCESS)).revokeAll();
        vm.expectRevert(abi.encodeWithSelector(Secrets.SecretNotGranted.selector, keccak256(blob)));
        this.storeSecret(FIRST, blob, FIRST);
    }

    function test_lodgeSecret_emitsAnEvent() public {
        vm.expectEmit();
        emit Secrets.SecretLodged(vm.addr(KEY), FIRST);
        _storeSecret(FIRST, blob, FIRST);
    }

    function test_open_revertsForAJobThatCannotRun() public {
        _getMock(address(SECRETS_ACCESS)).revokeAll();
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.NoSecret.selector, vm.addr(KEY), FIRST));
        _open(JobKind.Research, 0);
        _getMock(address(TEE_REGISTRY)).clearServices();
        vm.expectRevert(RitualOracle.NoExecutor.selector);
        _open(JobKind.Research, 0);
    }

    function test_otherKeyholder_canNeitherPickItsExecutorNorWait() public {
        RitualOracle other = new RitualOracle(address(this), address(0), address(0xA1));
        oracle = other;
        _storeSecret(FIRST, blob, FIRST);
        address keyholder = vm.addr(KEY);
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.NoSecret.selector, keyholder, SECOND));
        other.open(JobKind.Research, 1, keyholder, new address[](0));
        vm.expectRevert(abi.encodeWithSelector(RitualOracle.InsufficientBalance.selector, 0, 0.51601 ether));
        other.open(JobKind.Research, 0, keyholder, new address[](0));
        _getMock(address(MODEL_REGISTRY)).delistModel(other.MODEL());
        vm.expectRevert(RitualOracle.NoModel.selector);
        other.open(JobKind.Research, 0, keyholder, new address[](0));
    }

    function test_waitingJob_failsIfItsSecretIsWithdrawn() public {
        _getMock(address(WALLET)).setBalance(address(oracle), 0);
        uint64 jobId = _openResearch();
        _getMock(address(SECRETS_ACCESS)).revokeAll();
        oracle.topUp{value: 5 ether}();
        _assertFailure(jobId, JobError.NoSecret);
    }

    /// @dev External, so that a test can expect its revert.
    function storeSecret(address executor, bytes memory secret, address signedFor) external {
        _storeSecret(executor, secret, signedFor);
    }
}
