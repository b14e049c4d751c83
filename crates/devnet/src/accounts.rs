//! The devnet's accounts. All their keys are public, and most are anvil's defaults.

use alloy_primitives::{Address, B256, address, b256, keccak256};
use construe_client::native::signer::Key;

/// Funded, unlocked accounts for visitors who have no wallet.
pub const DEMO: [Address; 3] = [
    address!("0x70997970C51812dc3A010C7d01b50e0d17dc79C8"),
    address!("0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC"),
    address!("0x90F79bf6EB2c4f870365E785982E1f101E93b906"),
];

/// The accounts that create the demo markets and make most of the trades.
pub const TRADERS: [Address; 4] = [
    address!("0x15d34AAf54267DB7D7c367839AAf71A00a2C6A65"),
    address!("0x9965507D1a55bcC2695C58ba16FB37d819B0A4dc"),
    address!("0x976EA74026E726554dB657fA54763abd0C3a0aa9"),
    address!("0x14dC79964da2C08b23698B3D3cc7Ca32193d9955"),
];

/// The block builder's address, which the emulated system contracts authorize.
pub const VALIDATOR: Address = address!("0xa0Ee7A142d267C1f36714E4a8F75612F20a79720");

/// Returns the key that deploys the contracts.
pub fn get_deployer_key() -> Key {
    parse_key(b256!("0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"))
}

/// Returns the key that owns the secret with which agent jobs run.
pub fn get_keyholder_key() -> Key {
    parse_key(b256!("0xdbda1821b80551c9d65939329250298aa3472ba22feea921c0cf5d620ea67b97"))
}

/// Returns the key of the first executor on the operator back end. It is the keyholder's, which is unused there.
pub fn get_executor_key() -> Key {
    get_keyholder_key()
}

/// Returns the keys of `count` executors, starting with [`get_executor_key`]. The others are derived from their index.
pub fn list_executor_keys(count: usize) -> Vec<Key> {
    let derived_keys = (1..).map(|index| parse_key(keccak256(format!("construe devnet executor {index}"))));
    std::iter::once(get_executor_key()).chain(derived_keys).take(count).collect()
}

pub(crate) fn parse_key(secret: B256) -> Key {
    Key::from_bytes(&secret).expect("the devnet's fixed keys are in range")
}
