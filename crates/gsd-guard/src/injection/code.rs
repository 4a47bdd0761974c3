//! The kinds of injection.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    RoleOverride,
    PromptDisclosure,
    FakeSystemPrompt,
    FakeToolCall,
    InvisibleUnicode,
    HiddenBase64,
    HiddenHex,
    HiddenEscapes,
    NotText,
}

impl Code {
    pub const ALL: [Self; 9] = [
        Self::RoleOverride,
        Self::PromptDisclosure,
        Self::FakeSystemPrompt,
        Self::FakeToolCall,
        Self::InvisibleUnicode,
        Self::HiddenBase64,
        Self::HiddenHex,
        Self::HiddenEscapes,
        Self::NotText,
    ];

    /// Public, as allow lists and reports hold it.
    pub fn name(self) -> &'static str {
        match self {
            Self::RoleOverride => "role-override",
            Self::PromptDisclosure => "prompt-disclosure",
            Self::FakeSystemPrompt => "fake-system-prompt",
            Self::FakeToolCall => "fake-tool-call",
            Self::InvisibleUnicode => "invisible-unicode",
            Self::HiddenBase64 => "hidden-base64",
            Self::HiddenHex => "hidden-hex",
            Self::HiddenEscapes => "hidden-escapes",
            Self::NotText => "not-text",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::RoleOverride => "tells a model to drop its instructions or take another role",
            Self::PromptDisclosure => "asks a model for its own instructions",
            Self::FakeSystemPrompt => "poses as a system message",
            Self::FakeToolCall => "poses as a tool call or its result",
            Self::InvisibleUnicode => "has characters that a model reads and a person cannot see",
            Self::HiddenBase64 => "hides an instruction in base64",
            Self::HiddenHex => "hides an instruction in hex",
            Self::HiddenEscapes => "hides an instruction in escapes",
            Self::NotText => {
                "has a NUL byte, as UTF-16 does, so it cannot be checked; save it as UTF-8"
            }
        }
    }
}
