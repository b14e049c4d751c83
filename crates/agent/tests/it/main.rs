mod evidence;
mod extraction;
mod judge;
mod mock_server;
mod model_server;
mod research;
mod web;
