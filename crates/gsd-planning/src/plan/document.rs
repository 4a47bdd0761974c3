//! A plan's text taken apart into metadata, elements and sections.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use super::{DEPENDS, FILES, checkpoint, tagged_tasks};
use crate::Diagnostic;
use crate::syntax::frontmatter::{Field, Fields, Frontmatter};
use crate::syntax::is_deceptive;
use crate::syntax::markdown::{self, Section};
use crate::syntax::tags::{Element, Fenced, Tags, text_of};

/// The elements at the top of a plan. Wrappers such as `<tasks>` are looked through.
const TOP_LEVEL: &[&str] = &[
    "planmetadata",
    "objective",
    "executioncontext",
    "context",
    "interfaces",
    "requires",
    "depends",
    "dependson",
    "task",
    "feature",
    "threatmodel",
    "verification",
    "successcriteria",
    "output",
];

pub(super) struct Document<'a> {
    pub file: &'a Path,
    pub text: &'a str,
    /// From the frontmatter and `<plan_metadata>`, or else from bold labels under the title.
    pub fields: Fields<'a>,
    /// Empty if there is none.
    pub frontmatter: Range<usize>,
    pub tags: Tags<'a>,
    pub elements: Vec<Element<'a>>,
    sections: OnceCell<Vec<Section<'a>>>,
}

impl<'a> Document<'a> {
    pub fn parse(
        file: &'a Path,
        text: &'a str,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let (frontmatter, mut fields) = match Frontmatter::find(text) {
            Some(Frontmatter {
                closed: false,
                span,
                ..
            }) if span.end == text.len() => {
                let message = "the frontmatter never ends; close it with a `---` line";
                return Err(Diagnostic::error(file, Some(1), message));
            }
            Some(found) => {
                if !found.closed {
                    let message = "the frontmatter runs into the text; close it with a `---` line";
                    warnings.push(Diagnostic::warning(file, Some(1), message));
                }
                (found.span, found.fields)
            }
            None => (0..0, Fields::default()),
        };
        if text[..frontmatter.start].trim().is_empty()
            && text[frontmatter.end..].trim().is_empty()
            && fields
                .get(&["objective", "goal", "tasks", "musthaves"])
                .is_none()
        {
            let message = "says nothing to do; write the plan or delete the file";
            return Err(Diagnostic::error(file, None, message));
        }

        let vocabulary = [
            TOP_LEVEL,
            &["tasks"],
            tagged_tasks::CHILDREN,
            checkpoint::OPTION_TAGS,
        ]
        .concat();
        let tags = Tags::scan(text, frontmatter.end, &vocabulary);
        let elements = tags.elements(frontmatter.end..text.len(), TOP_LEVEL, Fenced::Skip);
        if let Some(metadata) = elements
            .iter()
            .find(|element| element.name == "planmetadata")
        {
            fields.0.extend(metadata_fields(metadata).0);
        }
        if fields.0.is_empty() {
            fields = labelled_fields(text);
        }

        let document = Self {
            file,
            text,
            fields,
            frontmatter,
            tags,
            elements,
            sections: OnceCell::new(),
        };
        document.report_damaged_fields(warnings);
        warnings.extend(invisible_character(file, text));
        Ok(document)
    }

    /// Those below the frontmatter. A plan that is written in tags is read without them.
    pub fn sections(&self) -> &[Section<'a>] {
        self.sections.get_or_init(|| {
            let mut sections = markdown::sections(self.text);
            sections.retain(|section| !self.frontmatter.contains(&section.heading.start));
            sections
        })
    }

    /// Whole tasks wherever they stand: in a code block, or inside some other element.
    pub fn buried_tasks(&self) -> Vec<Element<'a>> {
        let body = self.frontmatter.end..self.text.len();
        let mut tasks = self.tags.elements(body, &["task"], Fenced::Read);
        tasks.retain(|task| {
            task.closed && !self.tags.children(task, &["action", "verify"]).is_empty()
        });
        tasks
    }

    /// How to check the plan as a whole.
    pub fn verification(&self) -> Option<&'a str> {
        text_of(&self.elements, &["verification"])
            .or_else(|| self.section_text(&["verification", "verify", "verificationsteps", "验证"]))
    }

    pub fn section_text(&self, titles: &[&str]) -> Option<&'a str> {
        let section = self
            .sections()
            .iter()
            .find(|section| section.is_titled(titles))?;
        Some(self.text[section.body()].trim()).filter(|text| !text.is_empty())
    }

    pub fn first_body_line(&self) -> usize {
        markdown::lines(self.text)
            .find(|line| line.start >= self.frontmatter.end && !line.text.trim().is_empty())
            .map_or(1, |line| line.number)
    }

    fn report_damaged_fields(&self, warnings: &mut Vec<Diagnostic>) {
        let mut warn = |line, message: &str| {
            warnings.push(Diagnostic::warning(self.file, Some(line), message))
        };
        if let Some(field) = self
            .fields
            .all(&[DEPENDS, FILES].concat())
            .find(|field| field.is_unclosed())
        {
            warn(field.line, "this list never ends; close it with `]`");
        }
        if let Some(repeat) = self.fields.all(&["wave"]).nth(1) {
            warn(
                repeat.line,
                "`wave` is given twice and the last one counts; remove the other",
            );
        }
        if let Some(field) = self.fields.get(&["musthaves"])
            && self.text[field.span.clone()].contains("[object Object]")
        {
            warn(
                field.line,
                "a tool replaced must-haves with `[object Object]`; restore them from git",
            );
        }
    }
}

/// In front of a tag, key or heading, such a character turns it into plain text.
fn invisible_character(file: &Path, text: &str) -> Option<Diagnostic> {
    markdown::lines(text).find_map(|line| {
        let first = markdown::unindented(line.text).chars().next().filter(|&c| is_deceptive(c))?;
        let message = format!(
            "starts with an invisible character or colour code (U+{:04X}), which can hide a task or key; remove it",
            u32::from(first)
        );
        Some(Diagnostic::warning(file, Some(line.number), message))
    })
}

fn metadata_fields<'a>(metadata: &Element<'a>) -> Fields<'a> {
    Fields::parse(markdown::lines(metadata.text).map(|line| markdown::Line {
        number: line.number + metadata.line - 1,
        start: line.start + metadata.inner.start,
        end: line.end + metadata.inner.start,
        ..line
    }))
}

/// `**Depends on:** 01-01` and the like, above the first subheading or element.
fn labelled_fields(text: &str) -> Fields<'_> {
    let head = markdown::prose(text).into_iter().take_while(|line| {
        !line.text.starts_with('<')
            && markdown::heading(line.text).is_none_or(|(level, _)| level == 1)
    });
    let fields = head.filter_map(|line| {
        markdown::labelled(line.text).map(|(label, value)| Field::new(label, value, line))
    });
    Fields(fields.collect())
}
