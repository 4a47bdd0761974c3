//! What a plan promises will be true, in its frontmatter or under a heading.

use super::{Plan, paths};
use crate::syntax::frontmatter::{Entry, Field, Fields, Frontmatter};
use crate::syntax::{list, markdown};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct MustHaves {
    /// With its prohibitions, and any artifact or link that is given only in words.
    pub truths: Vec<String>,
    pub artifacts: Vec<Artifact>,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Artifact {
    pub path: String,
    pub provides: String,
    pub min_lines: Option<usize>,
    pub contains: Vec<String>,
    pub exports: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    pub from: String,
    pub to: String,
    pub via: String,
    pub pattern: Option<String>,
}

impl Plan {
    pub fn must_haves(&self) -> MustHaves {
        let written = self.must_haves_as_written();
        let lines = || markdown::lines(written);
        let mut fields = Fields::parse(lines());
        if let Some(inner) = fields.get(&["musthaves"]) {
            let bare = inner.entries().into_iter().map(|entry| entry.text);
            let bare = Vec::from_iter(bare);
            fields = inner.fields();
            if fields.0.is_empty() {
                return MustHaves::of_truths(bare);
            }
        }
        let entries = |key| Vec::from_iter(fields.all(&[key]).flat_map(Field::entries));
        let statement = |Entry { text, fields }: Entry| {
            let said = ["statement", "truth", "text", "description"];
            said.iter().find_map(|key| fields.text(key)).unwrap_or(text)
        };
        let mut found = MustHaves::of_truths(entries("truths").into_iter().map(statement));
        let never = |entry| {
            format!(
                "This is prohibited, and does not happen: {}",
                statement(entry)
            )
        };
        found
            .truths
            .extend(entries("prohibitions").into_iter().map(never));
        for entry in entries("artifacts") {
            match artifact(&entry) {
                Some(artifact) => found.artifacts.push(artifact),
                None => found.truths.push(entry.text),
            }
        }
        for entry in entries("keylinks") {
            match link(&entry.fields) {
                Some(link) => found.links.push(link),
                None => found.truths.push(entry.text),
            }
        }
        if found == MustHaves::default() {
            let items = lines().filter_map(|line| list::bullet_text(line.text));
            return MustHaves::of_truths(items.map(|item| list::without_box(item).to_owned()));
        }
        found
    }

    /// Each line under `tests`, such as `AUTH-01: tests/login.py`.
    pub fn tests(&self) -> Vec<String> {
        let front = Frontmatter::find(self.text());
        let Some(field) = front.as_ref().and_then(|it| it.fields.get(&["tests"])) else {
            return Vec::new();
        };
        let is_map = !field.fields().0.is_empty();
        match is_map {
            true => (field.fields().0.iter())
                .map(|it| self.text()[it.span.clone()].trim().to_owned())
                .collect(),
            false => field.entries().into_iter().map(|it| it.text).collect(),
        }
    }
}

impl MustHaves {
    fn of_truths(truths: impl IntoIterator<Item = String>) -> Self {
        Self {
            truths: truths.into_iter().filter(|it| !it.is_empty()).collect(),
            ..Self::default()
        }
    }
}

fn artifact(Entry { text, fields }: &Entry) -> Option<Artifact> {
    let is_path = !text.contains(' ') && text.contains(['/', '.']);
    let path = fields.text("path").or(is_path.then(|| text.clone()))?;
    let several = |field: &Field| match field.text() {
        text if text.starts_with("- ") || text.starts_with('[') && text.ends_with(']') => field
            .entries()
            .into_iter()
            .map(|entry| entry.text)
            .collect(),
        text => vec![text],
    };
    let exports = fields.list(&["exports"]).into_iter();
    Some(Artifact {
        path: paths::single(&path)?,
        provides: fields.text("provides").unwrap_or_default(),
        min_lines: fields.scalar("minlines").and_then(|it| it.parse().ok()),
        contains: fields.all(&["contains"]).flat_map(several).collect(),
        exports: exports.map(|item| item.text.to_owned()).collect(),
    })
}

fn link(fields: &Fields) -> Option<Link> {
    Some(Link {
        from: fields.text("from")?,
        to: fields.text("to")?,
        via: fields.text("via").unwrap_or_default(),
        pattern: fields.text("pattern"),
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn plan(text: &str) -> Plan {
        crate::plan::parse("01", Path::new(""), text.to_owned(), &mut Vec::new()).unwrap()
    }

    #[test]
    fn artifacts_and_links_are_read_in_each_style_of_yaml() {
        let found = plan(
            r#"---
must_haves:
  artifacts:
    - path: "a.ts"
      provides: Sums: all
      exports: ["sum", mean]
      contains: "say \"a\\.b\""
    - path: b.ts (new)
      exports:
        - max
      min_lines: 9
    - { path: c.ts, provides: "One, two", contains: [x, y] }
    - d/e.ts
  key_links:
  - from: a.ts
    to: b.ts
    pattern: 'max\(.*''x'
---
<objective>A</objective>"#,
        )
        .must_haves();
        let shown = |it: &Artifact| {
            let Artifact {
                path,
                provides,
                min_lines,
                contains,
                exports,
            } = it;
            format!(
                "{path}|{provides}|{min_lines:?}|{}|{}",
                contains.join("+"),
                exports.join("+")
            )
        };
        assert_eq!(
            Vec::from_iter(found.artifacts.iter().map(shown)),
            [
                r#"a.ts|Sums: all|None|say "a\.b"|sum+mean"#,
                "b.ts||Some(9)||max",
                "c.ts|One, two|None|x+y|",
                "d/e.ts||None||"
            ]
        );
        assert_eq!(found.links[0].pattern.as_deref(), Some(r"max\(.*'x"));
        assert_eq!(found.truths, [""; 0]);
    }

    #[test]
    fn truths_are_read_in_each_dialect() {
        for text in [
            "---\nmust_haves:\n  truths:\n    - AC-01: One\n    - \"Two,\n      three\"\n---\nWork",
            "---\nmust_haves:\n  truths: [\"AC-01: One\", \"Two, three\"]\n---\nWork",
            "---\nmust_haves:\n  - \"AC-01: One\"\n  - Two, three\n---\nWork",
            "---\nmust_haves:\n  truths:\n    - statement: \"AC-01: One\"\n      verification: explicit\n  artifacts:\n    - Two, three\n---\nWork",
            "# Plan\n\n## Must-Haves\n- [ ] AC-01: One\n- [x] Two, three\n\n## Tasks\n- Work",
            "<objective>A</objective>\n<must_haves>\ntruths:\n  - AC-01: One\n  - Two, three\n</must_haves>",
        ] {
            assert_eq!(
                plan(text).must_haves().truths,
                ["AC-01: One", "Two, three"],
                "{text}"
            );
        }
    }

    #[test]
    fn tests_are_a_list_or_a_map() {
        for tests in [
            "\n  - \"A-01: a.py\"",
            "\n  A-01: a.py",
            " [\"A-01: a.py\"]",
        ] {
            let text = format!("---\ntests:{tests}\n---\nWork");
            assert_eq!(plan(&text).tests(), ["A-01: a.py"], "{text}");
        }
    }
}
