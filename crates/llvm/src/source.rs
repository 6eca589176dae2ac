//! Debug information as the IR keeps it: files, locations, and the names of variables.

use crate::api::{File, Module, Position, Scope, Value, Variable};
use anabranch_ir::build::Builder;
use anabranch_ir::{FileId, Location, LocationId, SourceFile, TextId};
use rustc_hash::FxHashMap;
use std::path::{Component, Path, PathBuf};

const SYSTEM_FOLDERS: [&str; 5] = ["/anabranch", "/usr/include", "/usr/lib", "/rustc", "/rust/deps"];

pub type Line = (FileId, u32);

pub struct Sources {
    module: Module,
    files: FxHashMap<File, FileId>,
    /// Several compilation units may spell one path in different ways.
    paths: FxHashMap<PathBuf, FileId>,
    functions: FxHashMap<Scope, TextId>,
    locations: FxHashMap<Position, Option<LocationId>>,
}

pub fn is_system_file(path: &str) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| Path::new(path).starts_with(folder))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

impl Sources {
    pub fn new(module: Module) -> Self {
        let (files, paths, functions, locations) = Default::default();
        Self { module, files, paths, functions, locations }
    }

    /// Code that the compiler made up has line 0, and is placed at the call that it was inlined at, if any.
    pub fn location(&mut self, b: &mut Builder, position: Position) -> Option<LocationId> {
        if let Some(&known) = self.locations.get(&position) {
            return known;
        }
        let inlined_at = position.inlined_at().and_then(|call| self.location(b, call));
        let scope = position.scope();
        let place = self.place(b, scope.file(), position.line(), Some(scope));
        let location = place.map(|place| b.location_id(Location { column: position.column(), inlined_at, ..place }));
        *self.locations.entry(position).or_insert(location.or(inlined_at))
    }

    pub fn function_location(&mut self, b: &mut Builder, function: Value) -> Option<LocationId> {
        let (scope, line) = function.subprogram()?;
        let place = self.place(b, scope.file(), line, Some(scope))?;
        Some(b.location_id(place))
    }

    pub fn is_in_system_file(&mut self, b: &mut Builder, function: Value) -> bool {
        let file = function.subprogram().and_then(|(scope, _)| scope.file()).map(|file| self.file(b, file));
        file.is_some_and(|file| !b.program.files[file].user)
    }

    pub fn variable_location(&mut self, b: &mut Builder, variable: Variable) -> Option<LocationId> {
        let place = self.place(b, variable.file(), variable.line(), variable.scope())?;
        Some(b.location_id(place))
    }

    /// Adds the user's lines that an instruction is on, from the outermost inlined call inwards.
    pub fn add_lines(&mut self, b: &mut Builder, inst: Value, lines: &mut Vec<Line>) {
        let mut next = inst.position().and_then(|position| self.location(b, position));
        let start = lines.len();
        while let Some(Location { file, line, inlined_at, .. }) = next.map(|id| b.program.locations[id]) {
            if b.program.files[file].user && lines.last() != Some(&(file, line)) {
                lines.insert(start, (file, line));
            }
            next = inlined_at;
        }
    }

    fn place(&mut self, b: &mut Builder, file: Option<File>, line: u32, scope: Option<Scope>) -> Option<Location> {
        let file = self.file(b, file.filter(|_| line != 0)?);
        let name = |b: &mut Builder, scope| b.text(&self.module.function_name(scope).unwrap_or_default());
        let function = match scope {
            Some(scope) => *self.functions.entry(scope).or_insert_with(|| name(b, scope)),
            None => b.text(""),
        };
        Some(Location { file, line, column: 0, function, inlined_at: None })
    }

    fn file(&mut self, b: &mut Builder, file: File) -> FileId {
        *self.files.entry(file).or_insert_with(|| {
            let (name, folder) = (file.name(), file.folder());
            let path = without_dots(&Path::new(&folder).join(&name));
            let user = !SYSTEM_FOLDERS.iter().any(|system| path.starts_with(system));
            *self.paths.entry(path).or_insert_with(|| b.program.files.push(SourceFile { name, folder, user }))
        })
    }
}
