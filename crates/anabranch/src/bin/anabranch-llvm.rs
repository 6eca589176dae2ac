fn main() -> std::process::ExitCode {
    anabranch_llvm::main()
}
