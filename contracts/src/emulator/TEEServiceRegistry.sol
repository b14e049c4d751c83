// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract} from "./SystemContract.sol";

/// @notice Emulates Ritual's executor registry. Its entries have no real attestation.
contract TEEServiceRegistry is SystemContract {
    struct Node {
        address paymentAddress;
        address teeAddress;
        uint8 teeType;
        bytes executorSecretsAuthPublicKey;
        string endpoint;
        bytes32 mTlsSpkiHash;
        uint8 capability;
    }

    struct Service {
        Node node;
        bool isValid;
        bytes32 workloadId;
    }

    address[] private executors;
    mapping(address teeAddress => Service) private services;
    mapping(uint8 capability => address[]) private capabilityIndex;
    bool private isIndexFinalized;

    /// @notice Thrown by `getService` if `teeAddress` is not registered.
    error UnknownService(address teeAddress);
    /// @notice Thrown by `getService` with `checkValidity` if the attestation of `teeAddress` is invalid.
    error InvalidAttestation(address teeAddress);
    /// @notice Thrown by the indexed getters while the capability index is not finalized.
    error CapabilityIndexNotFinalized();

    /// @notice Returns every executor with a capability.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    /// @param checkValidity Whether the attestation must be valid.
    function getServicesByCapability(uint8 capability, bool checkValidity)
        external
        view
        returns (Service[] memory found)
    {
        uint256 count;
        for (uint256 i; i < executors.length; ++i) {
            if (_matchesQuery(executors[i], capability, checkValidity)) count++;
        }
        found = new Service[](count);
        for (uint256 i = executors.length; count != 0;) {
            if (_matchesQuery(executors[--i], capability, checkValidity)) found[--count] = services[executors[i]];
        }
    }

    /// @notice Returns one executor.
    /// @param teeAddress The executor's TEE address.
    /// @param checkValidity Whether the attestation must be valid.
    function getService(address teeAddress, bool checkValidity) external view returns (Service memory service) {
        service = services[teeAddress];
        if (service.node.teeAddress == address(0)) revert UnknownService(teeAddress);
        if (checkValidity && !service.isValid) revert InvalidAttestation(teeAddress);
    }

    /// @notice Returns the progress of the capability index. The indexed getters require `finalized`.
    function getCapabilityIndexStatus()
        external
        view
        returns (uint256 cursor, uint256 total, bool initialized, bool finalized)
    {
        return (isIndexFinalized ? executors.length : 0, executors.length, true, isIndexFinalized);
    }

    /// @notice Returns the number of indexed executors with a capability.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    function getIndexedServiceCountByCapability(uint8 capability) external view returns (uint256) {
        return _getFinalizedIndex(capability).length;
    }

    /// @notice Returns the address of one indexed executor.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    /// @param index The zero-based index.
    function getIndexedServiceByCapabilityAt(uint8 capability, uint256 index) external view returns (address) {
        return _getFinalizedIndex(capability)[index];
    }

    /// @notice Emulator only: sets whether the capability index is finalized.
    /// @param finalized False while Ritual rebuilds the index.
    function setIndexFinalized(bool finalized) external onlySystem {
        isIndexFinalized = finalized;
    }

    /// @notice Emulator only: adds an executor.
    /// @param service The executor's entry.
    function register(Service calldata service) external onlySystem {
        executors.push(service.node.teeAddress);
        capabilityIndex[service.node.capability].push(service.node.teeAddress);
        services[service.node.teeAddress] = service;
    }

    function _getFinalizedIndex(uint8 capability) private view returns (address[] storage) {
        if (!isIndexFinalized) revert CapabilityIndexNotFinalized();
        return capabilityIndex[capability];
    }

    function _matchesQuery(address executor, uint8 capability, bool checkValidity) private view returns (bool) {
        Service storage service = services[executor];
        return service.node.capability == capability && (service.isValid || !checkValidity);
    }
}
