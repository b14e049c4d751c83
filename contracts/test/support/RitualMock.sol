// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ITeeRegistry} from "../../src/oracle/ritual/System.sol";

/// @notice A mock of any one Ritual system contract or precompile, with what the oracle's unit tests need.
/// @dev Encodings and accounting are tested against the independent emulator, not against this mock.
contract RitualMock {
    string public constant DEFAULT_MODEL = "deepseek-ai/DeepSeek-V4-Flash-0731";

    mapping(address => uint256) public availableBalance;
    // forge-lint: disable-next-line(mixed-case-variable)
    uint256 public SCHEDULED_RESIDENCY_FEE_PER_BLOCK;
    uint256 public scheduledCount;
    uint256 public lastMaxFee;
    bytes public lastInput;
    bytes private _returnData;
    bool private _reverts;
    bool private _revoked;
    bool private _reindexing;
    string[] private _models;
    mapping(string model => uint256[17]) private _modelInfos;
    ITeeRegistry.Service[] private _services;
    mapping(address teeAddress => uint256) private _serviceIndices;

    /// @dev Acts as a precompile. The transaction hash precompile is called statically, with no input.
    fallback(bytes calldata input) external returns (bytes memory) {
        require(!_reverts, "mock revert");
        if (input.length != 0) lastInput = input;
        return _returnData;
    }

    function setReturnData(bytes calldata data) external {
        _returnData = data;
    }

    function enableReverts() external {
        _reverts = true;
    }

    function revokeAll() external {
        _revoked = true;
    }

    function startReindexing() external {
        _reindexing = true;
    }

    function setBalance(address account, uint256 balance) external {
        availableBalance[account] = balance;
    }

    function setRent(uint256 rentPerBlock) external {
        SCHEDULED_RESIDENCY_FEE_PER_BLOCK = rentPerBlock;
    }

    function setRates(uint256 inputRate, uint256 outputRate) external {
        listModel(DEFAULT_MODEL, inputRate, outputRate);
    }

    /// @notice Lists `model`, or changes its rates if it is listed.
    function listModel(string memory model, uint256 inputRate, uint256 outputRate) public {
        uint256[17] storage info = _modelInfos[model];
        if (info[3] == 0) _models.push(model);
        (info[2], info[3], info[13]) = (1_048_576, 1, 5e11);
        (info[14], info[15]) = (inputRate, outputRate);
    }

    function setModelSize(string calldata model, uint256 size, uint256 maxSequenceLength) external {
        (_modelInfos[model][0], _modelInfos[model][2]) = (size, maxSequenceLength);
    }

    /// @notice Delists `model`, and moves the last model to its index.
    function delistModel(string calldata model) external {
        uint256 index;
        while (keccak256(bytes(_models[index])) != keccak256(bytes(model))) ++index;
        _models[index] = _models[_models.length - 1];
        _models.pop();
        delete _modelInfos[model];
    }

    function addService(address executor, uint8 teeType, bool isValid) external {
        _serviceIndices[executor] = _services.length;
        ITeeRegistry.Service storage service = _services.push();
        (service.node.teeAddress, service.node.teeType) = (executor, teeType);
        (service.isValid, service.workloadId) = (isValid, keccak256(abi.encode(executor)));
    }

    function clearServices() external {
        delete _services;
    }

    function deposit() external payable {
        availableBalance[msg.sender] += msg.value;
    }

    function schedule(bytes calldata, uint32, uint32, uint32, uint32, uint32, uint256 maxFee, uint256, uint256, address)
        external
        returns (uint256)
    {
        lastMaxFee = maxFee;
        return scheduledCount++;
    }

    function getServicesByCapability(uint8, bool) external view returns (ITeeRegistry.Service[] memory) {
        require(_reindexing, "unbounded read of a finalized index");
        return _services;
    }

    function getCapabilityIndexStatus() external view returns (uint256, uint256, bool, bool) {
        return (0, _services.length, true, !_reindexing);
    }

    function getIndexedServiceCountByCapability(uint8) external view returns (uint256) {
        require(!_reindexing, "index not finalized");
        return _services.length;
    }

    function getIndexedServiceByCapabilityAt(uint8, uint256 index) external view returns (address) {
        return _services[index].node.teeAddress;
    }

    function getService(address teeAddress, bool checkValidity)
        external
        view
        returns (ITeeRegistry.Service memory service)
    {
        service = _services[_serviceIndices[teeAddress]];
        require(service.isValid || !checkValidity, "invalid attestation");
    }

    function checkAccess(address, address, bytes32) external view returns (bool) {
        return !_revoked;
    }

    function getAllModels() external view returns (string[] memory) {
        require(!_revoked, "registry unavailable");
        return _models;
    }

    function modelExists(string calldata model) public view returns (bool) {
        return !_revoked && _modelInfos[model][3] != 0;
    }

    function getModel(string calldata model) external view returns (uint256[17] memory) {
        require(modelExists(model), "unknown model");
        return _modelInfos[model];
    }
}
