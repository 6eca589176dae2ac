//! Internal to Anabranch: translates LLVM bitcode
