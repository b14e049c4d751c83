// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {IFrameworkRegistry, PartSizes} from "../interfaces/IFrameworkRegistry.sol";
import {Blob} from "../libraries/Blob.sol";
import {Escape} from "../libraries/Escape.sol";
import {Invisible} from "../libraries/Invisible.sol";
import {Text, WHITESPACE} from "../libraries/Text.sol";
import {Manifest, ManifestFields} from "./Manifest.sol";
import {File, Span, Ustar} from "./Ustar.sol";

/// @notice A framework's summary. `name`, `version` and `parent` come from the archive's manifest.
struct Listing {
    bytes32 id;
    /// @dev The first account that registered it, which does not prove authorship.
    address author;
    uint32 registeredAt;
    /// @dev Zero unless it is a fork. The parent may be registered on another chain, or nowhere.
    bytes32 parent;
    string name;
    string version;
    PartSizes sizes;
}

/// @notice Append-only storage of complete framework archives.
/// @dev A framework's id is the SHA-256 of its archive. Each part of an accepted archive is safe to put in a
/// prompt; whether it fits depends on the back end, so `Prompts.checkTerms` decides that from `partSizes`.
contract FrameworkRegistry is IFrameworkRegistry {
    using Text for bytes;

    struct StoredFramework {
        // The first slot is all that creating a market reads.
        address tarball;
        uint16 investigatorSize;
        uint16 schemaSize;
        uint16 judgeSize;
        uint32 registeredAt;
        address author;
        Span investigator;
        Span schema;
        Span judge;
        bytes32 parent;
        string name;
        string version;
        string uri;
        bytes metadata;
    }

    /// @notice The maximum size of a framework's `uri`, and of its `metadata`.
    uint256 public constant MAX_NOTE_BYTES = 512;

    mapping(bytes32 frameworkId => StoredFramework) private records;
    bytes32[] private ids;

    /// @notice Emitted when `author` registers a framework.
    event FrameworkRegistered(bytes32 indexed frameworkId, address indexed author, string uri, bytes metadata);

    /// @notice Thrown by `register` if `frameworkId` is already registered.
    error AlreadyRegistered(bytes32 frameworkId);
    /// @notice Thrown by `register` if the `size` of `uri` or `metadata` exceeds `limit`.
    error NoteTooLong(uint256 size, uint256 limit);
    /// @notice Thrown by `register` if the archive has no file at the required `path`.
    error MissingFile(string path);
    /// @notice Thrown by `register` if the required file at `path` contains only white space.
    error EmptyFile(string path);
    /// @notice Thrown by `register` if the agent's file at `path` contains `Escape.SECRET_NAME`.
    error ContainsSecretName(string path);
    /// @notice Thrown by `register` if the prompt file at `path` contains an invisible character.
    error InvisibleCharacter(string path);
    /// @notice Thrown by `register` if the `escapedSize` of the file at `path` exceeds 65,535 bytes.
    error PartTooLong(string path, uint256 escapedSize);

    /// @notice Validates and stores a framework.
    /// @param tarball The canonical archive. See `Ustar`.
    /// @param uri The location of a copy. It is not verified.
    /// @param metadata Arbitrary data from the author. No contract reads it.
    /// @return frameworkId The SHA-256 of `tarball`.
    function register(bytes memory tarball, string calldata uri, bytes calldata metadata)
        external
        returns (bytes32 frameworkId)
    {
        frameworkId = sha256(tarball);
        StoredFramework storage stored = records[frameworkId];
        if (stored.tarball != address(0)) revert AlreadyRegistered(frameworkId);
        if (bytes(uri).length > MAX_NOTE_BYTES) revert NoteTooLong(bytes(uri).length, MAX_NOTE_BYTES);
        if (metadata.length > MAX_NOTE_BYTES) revert NoteTooLong(metadata.length, MAX_NOTE_BYTES);

        _indexFiles(stored, Ustar.read(tarball));
        stored.tarball = Blob.write(tarball);
        stored.registeredAt = SafeCastLib.toUint32(block.timestamp);
        stored.author = msg.sender;
        stored.uri = uri;
        stored.metadata = metadata;
        ids.push(frameworkId);
        emit FrameworkRegistered(frameworkId, msg.sender, uri, metadata);
    }

    /// @notice Checks whether a framework is registered.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function isRegistered(bytes32 frameworkId) external view returns (bool) {
        return records[frameworkId].tarball != address(0);
    }

    /// @notice Returns the number of frameworks.
    function count() external view returns (uint256) {
        return ids.length;
    }

    /// @notice Returns a page of frameworks, oldest first. A page past the end is empty.
    /// @param start The index of the first framework.
    /// @param limit The maximum number of frameworks.
    function list(uint256 start, uint256 limit) external view returns (Listing[] memory page) {
        uint256 remaining = start < ids.length ? ids.length - start : 0;
        page = new Listing[](remaining < limit ? remaining : limit);
        for (uint256 i; i < page.length; ++i) {
            page[i] = listing(ids[start + i]);
        }
    }

    /// @notice Returns a framework's summary.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function listing(bytes32 frameworkId) public view returns (Listing memory) {
        StoredFramework storage stored = _getFramework(frameworkId);
        return Listing({
            id: frameworkId,
            author: stored.author,
            registeredAt: stored.registeredAt,
            parent: stored.parent,
            name: stored.name,
            version: stored.version,
            sizes: partSizes(frameworkId)
        });
    }

    /// @notice Returns the `uri` and `metadata` with which a framework was registered.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function notes(bytes32 frameworkId) external view returns (string memory uri, bytes memory metadata) {
        StoredFramework storage stored = _getFramework(frameworkId);
        return (stored.uri, stored.metadata);
    }

    /// @inheritdoc IFrameworkRegistry
    function tarballOf(bytes32 frameworkId) external view returns (bytes memory) {
        return Blob.read(_getFramework(frameworkId).tarball);
    }

    /// @inheritdoc IFrameworkRegistry
    function partSizes(bytes32 frameworkId) public view returns (PartSizes memory) {
        StoredFramework storage stored = _getFramework(frameworkId);
        return PartSizes({investigator: stored.investigatorSize, schema: stored.schemaSize, judge: stored.judgeSize});
    }

    /// @inheritdoc IFrameworkRegistry
    function parts(bytes32 frameworkId)
        external
        view
        returns (bytes memory investigator, bytes memory schema, bytes memory judge)
    {
        StoredFramework storage stored = _getFramework(frameworkId);
        return
            (_readSpan(stored, stored.investigator), _readSpan(stored, stored.schema), _readSpan(stored, stored.judge));
    }

    function _indexFiles(StoredFramework storage stored, File[] memory files) private {
        ManifestFields memory manifest = Manifest.read(_findFile(files, "manifest.json").text);
        (stored.name, stored.version, stored.parent) = (manifest.name, manifest.version, manifest.parent);
        (stored.investigator, stored.investigatorSize) = _checkAgentPart(_findFile(files, "investigator.md"));
        (stored.schema, stored.schemaSize) = _checkAgentPart(_findFile(files, manifest.schemaPath));
        File memory judge = _findFile(files, "judge.md");
        (stored.judge, stored.judgeSize) = (judge.span, _checkPart(judge, Escape.getChatSize(judge.text)));
    }

    function _getFramework(bytes32 frameworkId) private view returns (StoredFramework storage stored) {
        stored = records[frameworkId];
        if (stored.tarball == address(0)) revert UnknownFramework(frameworkId);
    }

    function _readSpan(StoredFramework storage stored, Span memory span) private view returns (bytes memory) {
        return Blob.read(stored.tarball, span.start, span.end);
    }

    function _findFile(File[] memory files, bytes memory path) private pure returns (File memory) {
        for (uint256 i; i < files.length; ++i) {
            if (!LibBytes.eq(files[i].path, path)) continue;
            if (files[i].text.consistsOf(WHITESPACE)) revert EmptyFile(string(path));
            return files[i];
        }
        revert MissingFile(string(path));
    }

    function _checkAgentPart(File memory file) private pure returns (Span memory, uint16 size) {
        if (Escape.containsSecretName(file.text)) revert ContainsSecretName(string(file.path));
        return (file.span, _checkPart(file, Escape.getPlainSize(file.text)));
    }

    function _checkPart(File memory file, uint256 escapedSize) private pure returns (uint16) {
        if (Invisible.occursIn(file.text)) revert InvisibleCharacter(string(file.path));
        if (escapedSize > type(uint16).max) revert PartTooLong(string(file.path), escapedSize);
        return SafeCastLib.toUint16(escapedSize);
    }
}
