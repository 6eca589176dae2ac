//! Internal to Anabranch: states and the Linux system calls on them
