mod gateways;
mod kubo;
mod logs;
mod mock;
mod ritual_replies;
mod rpc;
mod transport;
