//! The generations of the host. Only one can be installed, so a stand-in plugin makes it behave as each of the others.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error};

/// The stand-in's modules by name, its entry first.
pub(super) const STAND_IN: [(&str, &str); 6] = [
    ("index.mjs", include_str!("../../plugins/stand-in/index.mjs")),
    ("alter.mjs", include_str!("../../plugins/stand-in/alter.mjs")),
    ("doubts.mjs", include_str!("../../plugins/stand-in/doubts.mjs")),
    ("v0.2.2.mjs", include_str!("../../plugins/stand-in/v0.2.2.mjs")),
    ("v0.3.mjs", include_str!("../../plugins/stand-in/v0.3.mjs")),
    ("v0.4.mjs", include_str!("../../plugins/stand-in/v0.4.mjs")),
];

/// Which host's rules a run is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// The host as installed: 0.2.1, or the one that [`HOST_VARIABLE`](super::HOST_VARIABLE) names.
    Installed,
    /// 0.2.2, by stand-in.
    V0_2_2,
    /// 0.3, by stand-in.
    V0_3,
    /// 0.4, by stand-in.
    V0_4,
}

impl Generation {
    /// The oldest first.
    pub const ALL: [Self; 4] = [Self::Installed, Self::V0_2_2, Self::V0_3, Self::V0_4];

    /// The release that the stand-in plays.
    pub(super) fn played(self) -> Option<&'static str> {
        match self {
            Self::Installed => None,
            Self::V0_2_2 => Some("0.2.2-rc.5"),
            Self::V0_3 => Some("0.3.0-rc.4"),
            Self::V0_4 => Some("0.4.0-rc.2"),
        }
    }

    /// The host's rows that it no longer has.
    pub(super) fn dropped_rows(self) -> &'static [&'static str] {
        if self == Self::V0_4 { &["workflow-ptc", "tool-workflow"] } else { &[] }
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Installed => "installed",
            Self::V0_2_2 => "0.2.2",
            Self::V0_3 => "0.3",
            Self::V0_4 => "0.4",
        })
    }
}

impl FromStr for Generation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.map(|generation| generation.to_string());
        let position = known.iter().position(|known| known == name);
        position.map(|position| Self::ALL[position]).with_context(|| format!("choose one of {}", known.join(", ")))
    }
}
