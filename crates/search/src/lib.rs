//! Internal to Anabranch: which state runs next
