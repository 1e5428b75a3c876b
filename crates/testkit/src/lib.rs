//! Scripted providers and a driver for the real host.
