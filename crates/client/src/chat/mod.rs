//! Chat completions on an OpenAI-compatible server: the reply formats that every caller shares, and a client for a
//! user's own endpoint that also runs in a browser.

mod client;
mod endpoint;
mod parameters;
mod reply;
pub mod truncation;

pub use self::client::{ChatClient, ChatError};
pub use self::endpoint::{Endpoint, EndpointError};
pub use self::parameters::{OPTIONAL_PARAMETERS, find_rejected_parameter, remove_parameter};
pub use self::reply::{Reply, ReplyError, find_error_message};
