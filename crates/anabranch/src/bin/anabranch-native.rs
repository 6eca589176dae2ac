fn main() -> std::process::ExitCode {
    anabranch_native::serve()
}
