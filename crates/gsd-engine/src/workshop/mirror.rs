//! Copying files into a worktree without touching those that are the same already.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{io, mem};

/// The largest record that is copied in or read back.
pub const LARGEST_RECORD: u64 = 8 << 20;

/// A copy of a folder.
#[derive(Default)]
pub struct Mirror {
    /// For each file, a digest of how its original and its copy were when they were last equal.
    equal: HashSet<u64>,
    /// Random, so that no agent can aim at a digest.
    keys: RandomState,
}

/// When a file was last changed in any way. No program can set this back.
#[derive(Clone, Copy, PartialEq, PartialOrd, Hash)]
pub struct Changed(i64, i64);

impl Changed {
    pub fn of(file: &Metadata) -> Self {
        Self(file.ctime(), file.ctime_nsec())
    }
}

#[derive(Clone, Copy, Hash)]
struct Version {
    kind: FileType,
    inode: u64,
    size: u64,
    changed: Changed,
}

impl From<Metadata> for Version {
    fn from(file: Metadata) -> Self {
        Self {
            kind: file.file_type(),
            inode: file.ino(),
            size: file.len(),
            changed: Changed::of(&file),
        }
    }
}

impl Mirror {
    /// Makes `copy` hold the plain files of `source` that are `wanted`, and nothing else. No link
    /// is followed below either, so neither the project nor an agent can aim this elsewhere.
    pub fn renew(
        &mut self,
        source: &Path,
        copy: &Path,
        wanted: impl Fn(&Path) -> bool,
    ) -> io::Result<()> {
        let were_equal = mem::take(&mut self.equal);
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            // A closing slash would make a link count as the folder that it leads to.
            let [from, to] = [source, copy].map(|it| PathBuf::from_iter(it.iter().chain(&folder)));
            if let Ok(present) = to.symlink_metadata()
                && !(present.is_dir() && from.is_dir())
            {
                remove(&to, present.file_type())?;
            }
            let mut copies = HashMap::<_, _>::from_iter(entries(&to));
            let mut outdated = Vec::new();
            for (name, original) in entries(&from) {
                let copy = copies.get(&name).copied();
                let digest = copy.map(|copy| self.digest(&name, original, copy));
                if original.kind.is_dir() {
                    copies.remove(&name);
                    folders.push(folder.join(&name));
                } else if let Some(digest) = digest.filter(|it| were_equal.contains(it)) {
                    copies.remove(&name);
                    self.equal.insert(digest);
                } else if original.kind.is_file()
                    && original.size <= LARGEST_RECORD
                    && wanted(&folder.join(&name))
                {
                    if copy.is_some_and(|it| it.kind.is_file()) {
                        copies.remove(&name);
                    }
                    outdated.push((name, original));
                }
            }
            // First, since on a disk that ignores case a stray may be in a file's place.
            for (name, stray) in copies {
                remove(&to.join(name), stray.kind)?;
            }
            for (name, original) in outdated {
                let file = to.join(&name);
                copy_if_changed(&from.join(&name), &file)?;
                if let Ok(copy) = file.symlink_metadata() {
                    self.equal.insert(self.digest(&name, original, copy.into()));
                }
            }
        }
        Ok(())
    }

    fn digest(&self, name: &OsStr, original: Version, copy: Version) -> u64 {
        self.keys.hash_one((name, original, copy))
    }
}

/// Links are not followed. The user's files come and go as we read them.
fn entries(folder: &Path) -> impl Iterator<Item = (OsString, Version)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?.into())))
}

fn remove(path: &Path, kind: FileType) -> io::Result<()> {
    match kind.is_dir() {
        true => fs::remove_dir_all(path),
        false => fs::remove_file(path),
    }
}

pub fn copy_if_changed(source: &Path, copy: &Path) -> io::Result<()> {
    // The user's files come and go as we read them.
    let (Ok(bytes), Ok(metadata)) = (fs::read(source), fs::metadata(source)) else {
        return Ok(());
    };
    if write_if_changed(copy, &bytes)? {
        fs::set_permissions(copy, metadata.permissions())?;
    }
    Ok(())
}

/// An untouched file keeps its time, and so keeps build caches warm.
pub fn write_if_changed(file: &Path, bytes: &[u8]) -> io::Result<bool> {
    if file.is_file() && fs::read(file).is_ok_and(|present| present == bytes) {
        return Ok(false);
    }
    fs::remove_file(file).ok();
    fs::create_dir_all(file.with_file_name(""))?;
    fs::write(file, bytes).map(|()| true)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use walkdir::WalkDir;

    use super::*;

    #[test]
    fn a_mirror_undoes_every_change_and_writes_through_no_link() {
        let dir = tempfile::tempdir().unwrap();
        let [source, copy, elsewhere] =
            ["source", "copy", "elsewhere"].map(|name| dir.path().join(name));
        for file in [
            source.join("sub/plan"),
            source.join("state"),
            source.join("secret"),
            elsewhere.join("plan"),
        ] {
            write_if_changed(&file, file.as_os_str().as_encoded_bytes()).unwrap();
        }
        symlink(elsewhere.join("plan"), source.join("link")).unwrap();
        write_if_changed(&copy.join("state/now-a-folder"), b"").unwrap();
        write_if_changed(&copy.join("extra"), b"").unwrap();
        symlink(&elsewhere, copy.join("sub")).unwrap();

        let mut mirror = Mirror::default();
        let mut renew = || mirror.renew(&source, &copy, |path| path != Path::new("secret"));
        fs::write(source.join("gone"), "").unwrap();
        renew().unwrap();
        fs::write(copy.join("state"), "changed").unwrap();
        fs::remove_file(source.join("gone")).unwrap();
        fs::remove_file(copy.join("sub/plan")).unwrap();
        symlink(elsewhere.join("plan"), copy.join("sub/plan")).unwrap();
        write_if_changed(&copy.join("sub/new/file"), b"").unwrap();
        renew().unwrap();

        let assert_equal = || {
            let entries = WalkDir::new(&copy).sort_by_file_name().into_iter();
            let files = entries.flatten().filter(|it| !it.file_type().is_dir());
            let texts = files.map(|it| PathBuf::from(fs::read_to_string(it.path()).unwrap()));
            assert_eq!(
                Vec::from_iter(texts),
                [source.join("state"), source.join("sub/plan")]
            );
        };
        assert_equal();

        fs::remove_dir_all(&copy).unwrap();
        symlink(&elsewhere, &copy).unwrap();
        renew().unwrap();

        assert_equal();
        assert_eq!(
            Path::new(&fs::read_to_string(elsewhere.join("plan")).unwrap()),
            elsewhere.join("plan")
        );
    }
}
