//! Internal to Anabranch: finds inputs that satisfy constraints
