//! Internal to Anabranch: compilers, the cache and native replay
