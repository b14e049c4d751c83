fn main() {
    construe_app::start();
}
