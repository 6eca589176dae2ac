//! Internal to Anabranch: a process and its next step
