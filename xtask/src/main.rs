//! Build, test and release commands.

fn main() {}
