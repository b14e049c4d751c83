//! Ritual's addresses, and the contracts whose code the emulator sets at them.

use alloy_primitives::{Address, Bytes, address};

/// The chain id of Ritual mainnet.
pub const CHAIN_ID: u64 = 784;
/// The only model that the pricing registry lists by default.
pub const MODEL: &str = "deepseek-ai/DeepSeek-V4-Flash-0731";
/// A made-up model that the pricing registry can list as well.
pub const SUBSTITUTE_MODEL: &str = "emulated/substitute";

/// The address of RitualWallet.
pub const WALLET: Address = address!("0xF04076756d8129Baec46Dc0F1c526Baec490C393");
/// The address of AsyncJobTracker.
pub const TRACKER: Address = address!("0xf00385449fD961925A0B125F5f30b29B682D4bFb");
/// The address of AsyncDelivery.
pub const DELIVERY: Address = address!("0x508f57AE70967Da28AE0Ab6b95532878c4D0F440");
/// The address of TEEServiceRegistry.
pub const SERVICES: Address = address!("0xf4495DC72143D44A93AB0ecE4d6D63a216b27839");
/// The address of SecretsAccessControl.
pub const SECRETS: Address = address!("0x0cEae62e2082829226eF5821Bb662483Db17A71F");
/// The address of ModelPricingRegistry.
pub const MODELS: Address = address!("0xd190Aa03c401ef5CEcE00927b522974c0f330b97");
/// The address of the Scheduler.
pub const SCHEDULER: Address = address!("0x4E0abeE2233D73E66382b45244F7459B34E1490E");

/// The address of the LLM precompile.
pub const LLM: Address = address!("0x0000000000000000000000000000000000000802");
/// The address of the Sovereign Agent precompile.
pub const AGENT: Address = address!("0x000000000000000000000000000000000000080C");
/// The address of the transaction hash precompile.
pub const TX_HASH: Address = address!("0x0000000000000000000000000000000000000830");

/// Each binding has a module of its own, because the contracts share the names of errors and structs.
macro_rules! bind {
    ($($module:ident: $name:ident = $path:literal,)*) => {$(
        #[allow(clippy::too_many_arguments, reason = "generated from the ABI")]
        mod $module {
            alloy_sol_types::sol!($name, $path);
        }
        pub use $module::$name;
    )*};
}

bind! {
    delivery: AsyncDelivery = "abi/AsyncDelivery.json",
    tracker: AsyncJobTracker = "abi/AsyncJobTracker.json",
    precompile: AsyncPrecompile = "abi/AsyncPrecompile.json",
    context: JobContext = "abi/JobContext.json",
    models: ModelPricingRegistry = "abi/ModelPricingRegistry.json",
    wallet: RitualWallet = "abi/RitualWallet.json",
    scheduler: Scheduler = "abi/Scheduler.json",
    secrets: SecretsAccessControl = "abi/SecretsAccessControl.json",
    services: TEEServiceRegistry = "abi/TEEServiceRegistry.json",
}

pub(super) fn get_genesis_code() -> [(Address, &'static Bytes); 10] {
    [
        (WALLET, &RitualWallet::DEPLOYED_BYTECODE),
        (TRACKER, &AsyncJobTracker::DEPLOYED_BYTECODE),
        (DELIVERY, &AsyncDelivery::DEPLOYED_BYTECODE),
        (SERVICES, &TEEServiceRegistry::DEPLOYED_BYTECODE),
        (SECRETS, &SecretsAccessControl::DEPLOYED_BYTECODE),
        (MODELS, &ModelPricingRegistry::DEPLOYED_BYTECODE),
        (SCHEDULER, &Scheduler::DEPLOYED_BYTECODE),
        (LLM, &AsyncPrecompile::DEPLOYED_BYTECODE),
        (AGENT, &AsyncPrecompile::DEPLOYED_BYTECODE),
        (TX_HASH, &JobContext::DEPLOYED_BYTECODE),
    ]
}
