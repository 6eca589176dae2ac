//! Internal to Anabranch: shared bit-vector and float expressions
