// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Secrets} from "./Secrets.sol";
import {ITeeRegistry, TDX, TEE_REGISTRY} from "./System.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";

/// @notice Selects a job's executor from Ritual's registry, in gas that does not grow with the registry.
/// @dev The registry's index is split into interleaved partitions of at most `PARTITION_SIZE` entries. A seat selects
/// a partition, then an eligible executor in it. So consecutive seats get different executors even where ineligible
/// entries are adjacent, which a linear probe from the seat's index would not achieve.
abstract contract ExecutorSelection is Secrets {
    struct Executor {
        address teeAddress;
        bytes32 workloadId;
    }

    /// @dev The first `length` entries of `executors` are set.
    struct Partition {
        Executor[] executors;
        uint256 length;
    }

    uint256 private constant PARTITION_SIZE = 8;
    /// @dev If a seat's partition has no eligible executor, one more is read. Which one changes at this interval, so
    /// that a job reaches every executor in the end.
    uint256 private constant FALLBACK_ROTATION_INTERVAL = 10 minutes;

    /// @param keyholder If not zero, executors without a secret of this keyholder are skipped.
    /// @return selected Zero if no valid TDX executor was found. If all those found were skipped, the first of them.
    function _selectExecutor(uint8 capability, uint256 seat, address keyholder)
        internal
        view
        returns (Executor memory selected)
    {
        uint256 partitionSeed = seat;
        for (uint256 pass; pass < 2; ++pass) {
            (Partition memory partition, uint256 partitionCount) = _readPartition(capability, partitionSeed);
            for (uint256 i; i < partition.length; ++i) {
                Executor memory candidate = partition.executors[(seat / partitionCount + i) % partition.length];
                if (keyholder == address(0) || hasSecret(keyholder, candidate.teeAddress)) return candidate;
                if (selected.teeAddress == address(0)) selected = candidate;
            }
            if (partitionCount == 1) break;
            partitionSeed = block.timestamp / FALLBACK_ROTATION_INTERVAL;
        }
    }

    /// @return partition The eligible executors of partition `seed % partitionCount`.
    function _readPartition(uint8 capability, uint256 seed)
        private
        view
        returns (Partition memory partition, uint256 partitionCount)
    {
        (,,, bool isFinalized) = TEE_REGISTRY.getCapabilityIndexStatus();
        // The indexed getters revert while Ritual rebuilds its index.
        if (!isFinalized) return (_readAllServices(capability), 1);

        uint256 serviceCount = TEE_REGISTRY.getIndexedServiceCountByCapability(capability);
        partitionCount = Math.max(1, Math.divUp(serviceCount, PARTITION_SIZE));
        partition.executors = new Executor[](PARTITION_SIZE);
        for (uint256 index = seed % partitionCount; index < serviceCount; index += partitionCount) {
            address teeAddress = TEE_REGISTRY.getIndexedServiceByCapabilityAt(capability, index);
            // Reverts on an invalid attestation. A caller cannot skip an executor by limiting gas: the 1/64 that
            // would remain cannot pay for scheduling the job.
            try TEE_REGISTRY.getService(teeAddress, true) returns (ITeeRegistry.Service memory service) {
                _appendIfEligible(partition, service);
            } catch {}
        }
    }

    function _readAllServices(uint8 capability) private view returns (Partition memory partition) {
        ITeeRegistry.Service[] memory services = TEE_REGISTRY.getServicesByCapability(capability, true);
        partition.executors = new Executor[](services.length);
        for (uint256 i; i < services.length; ++i) {
            _appendIfEligible(partition, services[i]);
        }
    }

    /// @dev Ritual would also run a job on a debug enclave, whose operator can read and modify it.
    function _appendIfEligible(Partition memory partition, ITeeRegistry.Service memory service) private pure {
        if (!service.isValid || service.node.teeType != TDX) return;
        partition.executors[partition.length++] =
            Executor({teeAddress: service.node.teeAddress, workloadId: service.workloadId});
    }
}
