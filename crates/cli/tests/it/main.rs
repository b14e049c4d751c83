mod deploy;
mod devnet;
mod framework;
mod ipfs;
mod market;
mod operate;
mod publish;
mod run;
