//! Internal to Anabranch: the results folder
