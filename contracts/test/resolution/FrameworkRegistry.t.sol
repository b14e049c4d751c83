// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

import {IFrameworkRegistry} from "../../src/interfaces/IFrameworkRegistry.sol";
import {JsonError} from "../../src/libraries/Json.sol";
import {FrameworkRegistry, Listing} from "../../src/resolution/FrameworkRegistry.sol";
import {Manifest} from "../../src/resolution/Manifest.sol";
import {Ustar} from "../../src/resolution/Ustar.sol";
import {Tarball} from "../support/Tarball.sol";
import {bound, vm} from "../support/Vm.sol";

contract FrameworkRegistryTest {
    address private constant AUTHOR = address(0xa11ce);
    bytes32 private constant PARENT = keccak256("parent");

    FrameworkRegistry private registry;

    function setUp() public {
        registry = new FrameworkRegistry();
    }

    function test_register_storesTheArchiveAndItsManifestFields() public {
        bytes memory manifest = bytes.concat(
            '{"name":"Caf\\u00e9","version":"2.1","parent":"', bytes(LibString.toHexString(uint256(PARENT), 32)), '"}'
        );
        bytes memory tarball = Tarball.framework("a<b\n", "{}", '"x"\n', manifest);
        bytes32 id = sha256(tarball);
        vm.warp(1_800_000_000);

        vm.expectEmit();
        emit FrameworkRegistry.FrameworkRegistered(id, AUTHOR, "ipfs://copy", hex"01");
        vm.prank(AUTHOR);
        vm.assertEq(registry.register(tarball, "ipfs://copy", hex"01"), id, "id");

        Listing memory listing = registry.listing(id);
        vm.assertTrue(registry.isRegistered(id), "registered");
        vm.assertEq(listing.author, AUTHOR, "author");
        vm.assertEq(uint256(listing.registeredAt), 1_800_000_000, "time");
        vm.assertEq(listing.name, unicode"Café", "name");
        vm.assertEq(listing.version, "2.1", "version");
        vm.assertEq(listing.parent, PARENT, "parent");
        vm.assertEq(registry.tarballOf(id), tarball, "tarball");
        (string memory uri, bytes memory metadata) = registry.notes(id);
        vm.assertEq(uri, "ipfs://copy", "uri");
        vm.assertEq(metadata, hex"01", "metadata");
        vm.assertEq(abi.encode(registry.partSizes(id)), abi.encode(7, 2, 7), "escaped sizes");
    }

    function testFuzz_parts_returnsEachTextWhole(uint256 first, uint256 second, uint256 third) public {
        bytes memory investigator = _repeat("i", bound(first, 1, 1100));
        bytes memory schema = _repeat("s", bound(second, 1, 1100));
        bytes memory judge = _repeat("j", bound(third, 1, 1100));
        (bytes memory a, bytes memory b, bytes memory c) =
            registry.parts(_register(Tarball.framework(investigator, schema, judge)));
        vm.assertEq(abi.encode(a, b, c), abi.encode(investigator, schema, judge), "parts");
    }

    function test_parts_followsTheSchemaPathInTheManifest() public {
        bytes memory files = bytes.concat(
            Tarball.file("investigator.md", "i"),
            Tarball.file("judge.md", "j"),
            Tarball.file("manifest.json", '{"name":"n","version":"v","parent":null,"dossierSchema":"own.json"}'),
            Tarball.file("own.json", "own"),
            Tarball.file("schemas/dossierV1.json", "usual")
        );
        (, bytes memory schema,) = registry.parts(_register(Tarball.terminate(files)));
        vm.assertEq(schema, bytes("own"), "schema");
    }

    function test_partSizes_readsOneSlot() public {
        bytes32 id = _register(Tarball.framework("a", "bb", "ccc"));
        uint256 slot = uint256(vm.load(address(registry), keccak256(abi.encode(id, 0))));
        vm.assertEq(slot >> 160 & type(uint48).max, 3 << 32 | 2 << 16 | 1, "sizes beside the pointer");
    }

    function test_list_pagesOldestFirst() public {
        bytes32[3] memory ids = [
            _register(Tarball.readShipped("_template")),
            _register(Tarball.readShipped("football-player-value-v1")),
            _register(Tarball.readShipped("weight-of-evidence-v1"))
        ];
        vm.assertEq(registry.count(), 3, "count");
        Listing[] memory page = registry.list(1, type(uint256).max);
        vm.assertEq(page.length, 2, "rest");
        vm.assertEq(page[0].name, "Football statistics", "second");
        vm.assertEq(page[1].id, ids[2], "third");
        vm.assertEq(registry.list(0, 1)[0].id, ids[0], "first");
        vm.assertEq(registry.list(0, 1).length, 1, "limit");
        vm.assertEq(registry.list(type(uint256).max, 5).length, 0, "past the end");
    }

    function test_register_takesTheLargestArchive() public {
        bytes memory tarball = Tarball.framework(_repeat("i", 37 * 512), "s", "j");
        vm.assertEq(tarball.length, 23_552, "size");
        vm.assertEq(registry.tarballOf(_register(tarball)), tarball, "tarball");
    }

    function test_register_failsIfTooLarge() public {
        _expectRevert(
            Tarball.framework(_repeat("i", 37 * 512 + 1), "s", "j"),
            abi.encodeWithSelector(Ustar.ArchiveTooLarge.selector, 24_064, 24_000)
        );
    }

    function test_register_failsIfAlreadyRegistered() public {
        bytes32 id = _register(Tarball.framework());
        _expectRevert(Tarball.framework(), abi.encodeWithSelector(FrameworkRegistry.AlreadyRegistered.selector, id));
    }

    function test_register_failsIfANoteIsTooLong() public {
        bytes memory tarball = Tarball.framework();
        bytes memory long = _repeat("x", 513);
        bytes memory reason = abi.encodeWithSelector(FrameworkRegistry.NoteTooLong.selector, 513, 512);
        vm.expectRevert(reason);
        registry.register(tarball, string(long), "");
        vm.expectRevert(reason);
        registry.register(tarball, "", long);
    }

    function testFuzz_register_failsIfAnyByteOutsideTheTextsChanges(uint256 offset, uint8 change) public {
        bytes memory tarball = Tarball.framework("i", "s", "j");
        offset = bound(offset, 0, tarball.length - 1);
        uint256 textLength = offset / 1024 == 2 ? Tarball.MANIFEST.length : 1;
        vm.assume(change != 0 && (offset >= 4096 || offset % 1024 < 512 || offset % 1024 >= 512 + textLength));
        tarball[offset] ^= bytes1(change);
        vm.expectPartialRevert(Ustar.NotCanonical.selector);
        _register(tarball);
    }

    function test_register_failsIfTruncatedOrPadded() public {
        bytes memory tarball = Tarball.framework();
        _expectRevert("", _encodeNotCanonical(0));
        _expectRevert(LibBytes.slice(tarball, 0, tarball.length - 1), _encodeNotCanonical(4096));
        _expectRevert(bytes.concat(tarball, hex"00"), _encodeNotCanonical(4096));
        _expectRevert(bytes.concat(tarball, tarball), _encodeNotCanonical(4096));
    }

    function test_register_failsIfPathsRepeatOrDescend() public {
        bytes memory reason = abi.encodeWithSelector(Ustar.PathOutOfOrder.selector, "a");
        _expectRevert(Tarball.terminate(bytes.concat(Tarball.file("a", "1"), Tarball.file("a", "2"))), reason);
        _expectRevert(Tarball.terminate(bytes.concat(Tarball.file("ab", "1"), Tarball.file("a", "2"))), reason);
    }

    function test_register_failsIfAPathIsBad() public {
        string[9] memory paths =
            ["", "/a", "a/", "../a", "a//b", "a b", "a/.DS_Store", "Thumbs.db", "__MACOSX/judge.md"];
        for (uint256 i; i < paths.length; ++i) {
            bytes memory tarball = Tarball.terminate(Tarball.file(bytes(paths[i]), "text"));
            _expectRevert(tarball, abi.encodeWithSelector(Ustar.BadPath.selector, paths[i]));
        }
    }

    function test_register_failsIfAFileIsNotPlainText() public {
        bytes[5] memory texts = [bytes("a\r\n"), hex"efbbbf61", hex"61ff", hex"6100", hex"1b5b324a"];
        for (uint256 i; i < texts.length; ++i) {
            _expectRevert(Tarball.framework("i", "s", texts[i]), _encodeError(Ustar.NotPlainText.selector, "judge.md"));
        }
    }

    function test_register_failsIfAFileIsMissingOrEmpty() public {
        _expectRevert(Tarball.terminate(""), _encodeError(FrameworkRegistry.MissingFile.selector, "manifest.json"));
        _expectRevert(
            _createArchiveWithManifest('{"name":"n","version":"v","dossierSchema":"gone.json"}'),
            _encodeError(FrameworkRegistry.MissingFile.selector, "gone.json")
        );
        _expectRevert(
            Tarball.framework("i", "s", " \n"), _encodeError(FrameworkRegistry.EmptyFile.selector, "judge.md")
        );
    }

    function test_register_failsIfAPartHasAnInvisibleCharacter() public {
        bytes4 selector = FrameworkRegistry.InvisibleCharacter.selector;
        _expectRevert(Tarball.framework("i", "s", hex"6af3a08181"), _encodeError(selector, "judge.md"));
        _expectRevert(Tarball.framework("i\u200b", "s", "j"), _encodeError(selector, "investigator.md"));
    }

    function test_register_failsIfAnAgentPartContainsTheSecretName() public {
        bytes4 selector = FrameworkRegistry.ContainsSecretName.selector;
        _expectRevert(Tarball.framework("Use LLM_PROVIDER.", "s", "j"), _encodeError(selector, "investigator.md"));
        _expectRevert(Tarball.framework("i", "LLM_PROVIDER", "j"), _encodeError(selector, "schemas/dossierV1.json"));
    }

    function test_register_failsIfAnEscapedSizeWouldWrap() public {
        _expectRevert(
            Tarball.framework("i", "s", _repeat("<", 16_384)),
            abi.encodeWithSelector(FrameworkRegistry.PartTooLong.selector, "judge.md", 65_536)
        );
    }

    function test_register_failsIfTheManifestIsNotOneJsonObject() public {
        bytes4 selector = Manifest.ManifestNotJson.selector;
        _expectRevert(_createArchiveWithManifest('{"name":'), abi.encodeWithSelector(selector, JsonError.NotJson));
        _expectRevert(
            _createArchiveWithManifest(bytes.concat("```", Tarball.MANIFEST, "```")),
            abi.encodeWithSelector(selector, JsonError.NotJson)
        );
        _expectRevert(
            _createArchiveWithManifest('{"name":"a","name":"b","version":"v"}'),
            abi.encodeWithSelector(selector, JsonError.DuplicateKey)
        );
    }

    function test_register_failsIfAManifestFieldIsBad() public {
        bytes4 selector = Manifest.BadManifestField.selector;
        _expectRevert(_createArchiveWithManifest('{"name":"a\\nb","version":"v"}'), _encodeError(selector, "name"));
        _expectRevert(
            _createArchiveWithManifest(bytes.concat('{"name":"', _repeat("n", 65), '"}')),
            _encodeError(selector, "name")
        );
        _expectRevert(_createArchiveWithManifest('{"name":"n","version":1}'), _encodeError(selector, "version"));
        _expectRevert(
            _createArchiveWithManifest('{"name":"n","version":"v","parent":"0x12"}'), _encodeError(selector, "parent")
        );
        _expectRevert(
            _createArchiveWithManifest('{"name":"n","version":"v","dossierSchema":1}'),
            _encodeError(selector, "dossierSchema")
        );
    }

    function test_views_failIfTheFrameworkIsUnknown() public {
        bytes memory reason = abi.encodeWithSelector(IFrameworkRegistry.UnknownFramework.selector, PARENT);
        vm.assertFalse(registry.isRegistered(PARENT), "registered");
        vm.expectRevert(reason);
        registry.partSizes(PARENT);
        vm.expectRevert(reason);
        registry.parts(PARENT);
        vm.expectRevert(reason);
        registry.listing(PARENT);
        vm.expectRevert(reason);
        registry.notes(PARENT);
        vm.expectRevert(reason);
        registry.tarballOf(PARENT);
    }

    function _register(bytes memory tarball) private returns (bytes32) {
        return registry.register(tarball, "", "");
    }

    function _expectRevert(bytes memory tarball, bytes memory reason) private {
        vm.expectRevert(reason);
        _register(tarball);
    }

    function _createArchiveWithManifest(bytes memory manifest) private pure returns (bytes memory) {
        return Tarball.framework("i", "s", "j", manifest);
    }

    function _encodeError(bytes4 selector, string memory argument) private pure returns (bytes memory) {
        return abi.encodeWithSelector(selector, argument);
    }

    function _encodeNotCanonical(uint256 offset) private pure returns (bytes memory) {
        return abi.encodeWithSelector(Ustar.NotCanonical.selector, offset);
    }

    function _repeat(bytes memory text, uint256 times) private pure returns (bytes memory) {
        return LibBytes.repeat(text, times);
    }
}
