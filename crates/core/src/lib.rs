//! Every decision of dsh-yardmaster.

/// TypeScript declarations of the types that cross the WebAssembly boundary.
#[cfg(feature = "typescript")]
pub fn typescript() -> String {
    String::new()
}
