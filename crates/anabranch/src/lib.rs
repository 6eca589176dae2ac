//! A symbolic execution engine that finds bugs and writes tests
