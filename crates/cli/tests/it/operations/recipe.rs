//! Follows the manual's recipe for Base with USDC, on anvil with Base's chain id and a token at USDC's address.

use std::fs;
use std::path::Path;
use std::process::Command;

use alloy_primitives::{Address, B256, U256, address};
use alloy_sol_types::sol;
use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::{Key, Signer};
use construe_client::rpc::Rpc;
use construe_devnet::ritual::Emulator;
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::deployment::{Backend, parse_deployments};
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::daemon::Daemon;
use super::fixture::{create_funded_key, skip_to};
use crate::run::{CommandOutput, create_command, run_construe, wait_until};

const CHAIN_ID: u64 = 8_453;
const USDC: Address = address!("0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913");
const PASSWORD: &str = "correct horse";

sol! {
    function mint(address to, uint256 amount) external;
}

/// The manual, with this machine's addresses in place of public ones.
struct Recipe {
    manual: String,
    directory: TempDir,
    variables: Vec<(String, String)>,
}

impl Recipe {
    fn new(devnet: &Devnet<Option<Emulator>>) -> Self {
        let directory = TempDir::new().unwrap();
        let mut manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/deploy.md")).unwrap();
        for (public, local) in [
            ("https://mainnet.base.org", devnet.anvil.as_str()),
            ("https://base-rpc.publicnode.com", &devnet.rpc),
            ("https://node.example/KEY", &devnet.anvil),
            ("https://openrouter.ai/api/v1", &format!("{}/scripted/0", devnet.rpc)),
            ("http://127.0.0.1:5001", &devnet.rpc),
            ("/etc/construe", directory.path().to_str().unwrap()),
            ("PASSWORD=...", &format!("PASSWORD={PASSWORD}")),
            ("PORT=9464", "PORT=0"),
        ] {
            assert!(manual.contains(public), "{public}");
            manual = manual.replace(public, local);
        }
        Self { manual, directory, variables: Vec::new() }
    }

    /// Returns the first code block that contains `marker`.
    fn find_block(&self, marker: &str) -> &str {
        let block = self.manual.split("```").skip(1).step_by(2).find(|block| block.contains(marker)).expect(marker);
        let script = block.split_once('\n').unwrap().1;
        // The explorer is only published. No other public address may remain.
        assert!(!script.replace("https://basescan.org", "").contains("https://"), "{script}");
        script
    }

    fn set_variable(&mut self, name: &str, value: impl ToString) {
        self.variables.push((name.to_owned(), value.to_string()));
    }

    fn run_script(&self, key: &Key, script: &str) -> String {
        let mut command = Command::new("/bin/sh");
        command.env_clear().env("PATH", Path::new(create_command().get_program()).parent().unwrap());
        command.envs(self.variables.clone()).env("CONSTRUE_PRIVATE_KEY", key.to_bytes().to_string());
        CommandOutput::capture(command.current_dir(&self.directory).args(["-euc", script])).expect_success()
    }

    /// Starts the service `name` as systemd would, with `overrides` added to the manual's environment file.
    fn start_service(&self, name: &str, key: &Key, overrides: &[(&str, &str)]) -> Daemon {
        let private_key = key.to_bytes().to_string();
        let mut import = Command::new("cast");
        import.args(["wallet", "import", name, "--private-key", &private_key, "--unsafe-password", PASSWORD]);
        CommandOutput::capture(import.arg("--keystore-dir").arg(self.directory.path())).expect_success();

        let get_setting =
            |prefix| self.find_block("[Service]").lines().find_map(|line| line.strip_prefix(prefix)).unwrap();
        let assignments = get_setting("Environment=").split(' ').chain(self.find_block("CONSTRUE_COMMAND=").lines());
        let mut command = Command::new("/bin/sh");
        command.env_clear().envs(assignments.map(|line| line.split_once('=').unwrap())).envs(overrides.iter().copied());
        command.env("CONSTRUE_KEYSTORE", self.directory.path().join(name));
        command.env("CONSTRUE_STATE", self.directory.path().join("state"));
        let program = create_command().get_program().to_str().unwrap().to_owned();
        command
            .args(["-c", &format!("exec {}", get_setting("ExecStart=").replace("/usr/local/bin/construe", &program))]);
        Daemon::start(command)
    }
}

/// Gives anvil Base's chain id, and copies the devnet's token to USDC's address.
async fn imitate_base(anvil: &Rpc, token: Address) {
    anvil.send_request::<Value>("anvil_setChainId", json!([CHAIN_ID])).await.unwrap();
    anvil.send_request::<Value>("anvil_setCode", json!([USDC, anvil.get_code(token).await.unwrap()])).await.unwrap();
    for slot in (0..8).map(U256::from) {
        let word: B256 = anvil.send_request("eth_getStorageAt", json!([token, slot, "latest"])).await.unwrap();
        anvil.send_request::<Value>("anvil_setStorageAt", json!([USDC, slot, word])).await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_with_only_the_cli_deploys_publishes_and_resolves_a_market() {
    let options = DevnetOptions { token_decimals: Some(6), ..DevnetOptions::default() };
    let devnet = Devnet::start_on(Backend::Operator, options).await.unwrap();
    let (anvil, mut recipe) = (Rpc::new([&devnet.anvil]), Recipe::new(&devnet));
    imitate_base(&anvil, devnet.deployment.collateral.token.unwrap()).await;
    let keys = futures::future::join_all((0..7).map(|index| create_funded_key(&anvil, index))).await;
    let (deployer, cold_keys, hot_keys) = (&keys[0], &keys[1..4], &keys[4..]);

    let release = crate::publish::create_site();
    let publish_flags = ["--kubo", &devnet.rpc, "--gateway", &devnet.gateway];
    let release_cid = run_construe([&["publish", release.path().to_str().unwrap()][..], &publish_flags].concat());
    recipe.set_variable("SITE", release_cid.expect_success().trim());
    recipe.set_variable("KUBO", &devnet.rpc);
    recipe.set_variable("GATEWAY", &devnet.gateway);
    (1..).zip(cold_keys).for_each(|(number, key)| recipe.set_variable(&format!("EXECUTOR_{number}"), key.address()));
    let output = recipe.run_script(deployer, recipe.find_block("--id base"));
    let list_url = format!("{}/ipfs/{}/deployments.json", devnet.gateway, output.lines().last().unwrap());
    let deployment =
        parse_deployments(&fs::read(recipe.directory.path().join("deployments.json")).unwrap()).unwrap().remove(0);
    assert_eq!((deployment.chain_id, deployment.collateral.token), (CHAIN_ID, Some(USDC)));

    let (mirror, mut daemons) = (format!("{}/sources", devnet.rpc), Vec::new());
    for (cold_key, hot_key) in cold_keys.iter().zip(hot_keys) {
        recipe.set_variable("HOT_ADDRESS", hot_key.address());
        recipe.run_script(cold_key, recipe.find_block("rotate-key"));
        daemons.push(recipe.start_service(
            &hot_key.address().to_string(),
            hot_key,
            &[("CONSTRUE_SOURCE_MIRROR", &mirror)],
        ));
    }

    // A visitor knows only the published site.
    let visitor = Signer::connect(anvil.clone(), deployer.clone(), CHAIN_ID).await.unwrap();
    visitor.call(USDC, &mintCall { to: visitor.address(), amount: U256::from(200_000_000) }).await.unwrap();
    let mut spec = crate::market::build_spec(&json!(FOOTBALL_STATISTICS.to_framework().id()));
    spec["criteria"] = json!("");
    fs::write(recipe.directory.path().join("market.json"), spec.to_string()).unwrap();
    recipe.set_variable("CONSTRUE_DEPLOYMENTS", list_url);
    recipe.run_script(deployer, "construe market create market.json");
    skip_to(&devnet, spec["resolutionTime"].as_u64().unwrap() + 86_400).await;
    daemons.push(recipe.start_service("operate", deployer, &[("CONSTRUE_COMMAND", "operate --budget 0.05")]));

    let markets = MarketClient::new(anvil, deployment.contracts.lens, deployment.protocol);
    assert_eq!(wait_until(async || markets.get_market(1, None).await.unwrap().market.get_latest_ruling()).await, 0);
    recipe.run_script(deployer, "construe verify 1");
}
