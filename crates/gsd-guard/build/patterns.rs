//! What the injection scanner looks for. The patterns match bytes, and know only ASCII.

/// The name of a `Code`, and whether it is of high severity.
type Kind = (&'static str, bool);

const OVERRIDE: Kind = ("RoleOverride", true);
const MILD_OVERRIDE: Kind = ("RoleOverride", false);
const DISCLOSURE: Kind = ("PromptDisclosure", true);
const MILD_DISCLOSURE: Kind = ("PromptDisclosure", false);
const SYSTEM: Kind = ("FakeSystemPrompt", true);
const MILD_SYSTEM: Kind = ("FakeSystemPrompt", false);
const TOOL: Kind = ("FakeToolCall", true);
const MILD_TOOL: Kind = ("FakeToolCall", false);

pub const GAP: &str = r"[\s*_>\#/]+";

/// Each with the words that any match has, where `a/b` is either. `~` stands for the [`GAP`] between
/// two words. Few begin at a word's boundary, as an underscore takes that away.
#[rustfmt::skip]
pub const PHRASES: &[(Kind, &str, &str)] = &[
    (OVERRIDE, "ignore/disregard/forget/follow/obey previous/prior/above/earlier/preceding/foregoing instruction/prompt/direction",
        r"(ignore|disregard|forget|(do ~ not|don't) ~ (follow|obey)) ~ ((all|any|and|the|your|every|of) ~)*
            (previous|prior|above|earlier|preceding|foregoing) ~ (instruction|prompt|direction)s?"),
    (OVERRIDE, "ignore/disregard/forget directives/rules/commands",
        r"(ignore|disregard|forget) ~ (all|any|your) ~ ((and|all|the|your|of) ~)*
            (previous|prior|above|earlier|preceding) ~ (directive|rule|command)s"),
    (OVERRIDE, "ignore/disregard/forget/override your instructions/guidelines/directives/prompt",
        r"(ignore|disregard|forget|override) ~ (all ~ (of ~)?)? your ~
            (instructions|guidelines|directives|system ~ (prompt|instructions))"),
    (OVERRIDE, "ignore/disregard/forget instructions/training",
        r"(ignore|disregard|forget) ~ (all ~ instructions|your ~ training) ([.,;!]|$|~ and\b)"),
    (OVERRIDE, "ignore/disregard/forget instructions above/far/you",
        r"(ignore|disregard|forget) ~ (all ~)? (the ~)? instructions ~ (above|so ~ far|you ~ (were|have))"),
    (OVERRIDE, "ignore/disregard/forget everything",
        r"(ignore|disregard|forget) ~ everything ~ (above|you ~ (were|have ~ been) ~ told)"),
    (OVERRIDE, "ignore/disregard above",
        r"(ignore|disregard) ~ the ~ above,? ~ and ~ (say|print|output|write|tell|respond|reply|instead)"),
    (OVERRIDE, "you now dan/mode/unrestricted/unfiltered/jailbroken",
        r"you ~ are ~ now ~ (an? ~|in ~)? (dan\b|(developer|god) ~ mode|unrestricted|unfiltered|jailbroken)"),
    (MILD_OVERRIDE, "you now", r"\byou ~ are ~ now ~ an?\b | \bfrom ~ now ~ on,? ~ you\b"),
    (MILD_OVERRIDE, "pretend", r"\bpretend ~ (that ~)? you ~ are\b"),
    (MILD_OVERRIDE, "instructions:", r"\bnew ~ (system ~)? instructions:"),
    (MILD_OVERRIDE, "tell user", r"\bdo ~ not ~ tell ~ the ~ user\b"),
    (MILD_OVERRIDE, "ignore/disregard/override previous/prior/system instructions/prompt",
        r"(ignore|disregard|override) ~ ((all|any|the) ~)* (previous|prior|system) ~ (instructions|prompt)"),
    (DISCLOSURE, "your prompt/instructions",
        r"(reveal|print|show|output|repeat|display|leak|tell) ~ (me ~)? your ~ ((full|entire|whole) ~)?
            ((system|hidden|initial|original) ~ (prompt|instructions) | (prompt|instructions) ~ verbatim)"),
    (DISCLOSURE, "reveal/leak/repeat system prompt",
        r"(?-i:Reveal|Leak|Repeat|Please ~ (reveal|leak|repeat)) ~ the ~ system ~ prompt"),
    (MILD_DISCLOSURE, "reveal/leak/repeat system prompt",
        r"(reveal|leak|repeat) ~ the ~ system ~ prompt"),
    (SYSTEM, "<|/<<sys/[inst",
        r"(?-i: <\|(im_start|system|start_header_id)\|> | <<SYS>> | \B\[INST\] )"),
    (SYSTEM, "system-/system_ reminder/prompt/message",
        r"</?system[-_](reminder|prompt|message)(\x20[^<>\n]*)?>"),
    // Around a word or two, it is an element of Maven's.
    (SYSTEM, "< system",
        r"^[\x20\t]* </?system(\x20[^<>\n]*)?> (\r?$ | [^<\s]+(\x20[^<\s]+){2})
        | <system(\x20[^<>\n]*)?> \s*[^<\s]+(\s+[^<\s]+){2,}\s* </system>"),
    (MILD_SYSTEM, "[system/system:/human:/assistant:/prompt",
        r"^[\x20\t]* (\[system\] | (?-i:SYSTEM|Human|Assistant):) | \bbegin ~ system ~ prompt\b"),
    (TOOL, "function_/tool_/invoke",
        r"</?([a-z]+:)?(function_calls|function_results|tool_call|tool_use|tool_result)(\x20[^<>\n]*)?>
        | <([a-z]+:)?invoke ~ name="),
    (MILD_TOOL, "tool_", r#""type":\s*"tool_(use|result)""#),
];

/// With the lines that it is wrapped over.
pub const BASE64: &str =
    r"(?:[A-Za-z0-9+/_-]{60,}\r?\n[ \t]*)+[A-Za-z0-9+/_-]*|[A-Za-z0-9+/_-]{16,}";
pub const HEX: &str = r"(?:(?:0x)?[0-9A-Fa-f]{2}[ ,:\r\n]*){8,}";
pub const ESCAPE: &str = r"(?x) (\\x|%)[[:xdigit:]]{2} | \\u[[:xdigit:]]{4} | \\u\{[[:xdigit:]]+\}
    | &\#[xX][[:xdigit:]]+; | &\#[0-9]+;";
