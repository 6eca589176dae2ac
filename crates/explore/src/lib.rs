//! Internal to Anabranch: the exploration loop
