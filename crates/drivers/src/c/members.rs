//! Gives the members of a record their shapes, so that those whose names tie them together agree.

use super::shape::{Field, Shape, Typed};
use super::shaper::Shaper;
use super::words::{self, BACK, CAPACITY, END, INNER, LAYOUT, POSITION, SIDES, has};
use crate::declarations::{Member, Ty, TypeId};

impl Shaper<'_> {
    pub fn record(&mut self, ty: TypeId) -> Result<Shape, String> {
        let (all, name) = (self.all, self.spell(ty));
        let record = all
            .record(ty)
            .filter(|it| !it.is_declared_only)
            .ok_or_else(|| format!("has a `{name}`, which is only declared"))?;
        let members = match record.members.iter().rev().max_by_key(|it| all.size(it.ty)) {
            // The locks of the C library start as zeros, and their members differ between libraries.
            _ if record.is_system && ["pthread", "mtx_t", "cnd_t", "std::mutex"].iter().any(|it| name.contains(it)) => {
                return Ok(Shape::Zero);
            }
            _ if record.is_system && name.starts_with("std::") && !name.starts_with("std::pair") => {
                return Err(format!("has a `{name}`, which cannot be made"));
            }
            _ if record.members.iter().any(|it| !it.is_public) => {
                return Err(format!("has a `{name}`, which no constructor here makes"));
            }
            Some(_) if record.is_union && all.has_pointers(ty) => return Err("has a union with a pointer".into()),
            Some(widest) if record.is_union => std::slice::from_ref(widest),
            _ => &record.members[..],
        };
        self.around.push(ty);
        let fields = self.fields(members);
        self.around.pop();
        fields.map(Shape::Record)
    }

    fn fields(&mut self, members: &[Member]) -> Result<Vec<Field>, String> {
        let mut shapes = vec![None; members.len()];
        for at in 0..members.len() {
            if let Some(to) = self.all.pointee(members[at].ty).filter(|_| shapes[at].is_none()) {
                self.tie(members, at, to, &mut shapes)?;
            }
        }
        let mut fields = Vec::new();
        for (member, shape) in members.iter().zip(shapes) {
            let value = match shape {
                Some(shape) => Typed { ty: member.ty, shape },
                None if member.name.is_empty() && self.all.record(member.ty).is_some() => {
                    Typed { ty: member.ty, shape: self.record(member.ty)? }
                }
                None => self.of(member.ty)?,
            };
            fields.push(Field { name: member.name.clone(), offset: member.offset, bits: member.bits, value });
        }
        Ok(fields)
    }

    /// Shapes a pointer together with the members that are about it, if it has any.
    fn tie(&mut self, members: &[Member], at: usize, to: TypeId, shapes: &mut [Option<Shape>]) -> Result<(), String> {
        let (all, name) = (self.all, &members[at].name);
        let others = || (0..members.len()).filter(|&it| it != at);
        let is_alike = |it: &usize| all.pointee(members[*it].ty).is_some_and(|it| all.plain_id(it) == all.plain_id(to));
        let is_number = |it: &usize| all.is_integer(members[*it].ty) && members[*it].bits.is_none();
        let disagreeing = |other: &str| Err(format!("has the members `{name}` and `{other}`, which must agree"));
        if all.record(to).is_some() && has(name, BACK) {
            let levels = self.around.iter().rev().skip(1).position(|&it| all.is_same_record(it, to));
            if levels.is_some() || self.is_linked(to) {
                shapes[at] = Some(levels.map_or(Shape::Null, |levels| Shape::Owner(levels + 1)));
                return Ok(());
            }
        }
        let counts: Vec<_> = others().filter(is_number).filter(|&it| shapes[it].is_none()).collect();
        let own: Vec<_> = counts.iter().copied().filter(|&it| words::is_about(&members[it].name, name)).collect();
        let is_run = |it: &usize| {
            all.pointee(members[*it].ty)
                .is_some_and(|to| !self.is_linked(to) && !matches!(all.plain(to), Ty::Function { .. }))
        };
        let is_free =
            |it: &usize| others().filter(is_run).all(|run| !words::is_about(&members[*it].name, &members[run].name));
        let general = counts.iter().copied().filter(|&it| words::is_count(&members[it].name)).filter(is_free);
        if self.is_linked(to) && own.is_empty() {
            let is_header =
                self.around.last().is_some_and(|&it| !all.is_same_record(it, to)) && self.points_to_itself(to);
            let inner = others().filter(is_alike).find(|&it| has(&members[it].name, INNER));
            let tied = inner.or(general.clone().next().filter(|_| is_header && others().filter(is_run).count() == 0));
            return tied.map_or(Ok(()), |other| disagreeing(&members[other].name));
        }
        if matches!(all.plain(to), Ty::Function { .. }) || all.record(to).is_some_and(|it| it.is_declared_only) {
            return Ok(());
        }
        let (mut least, is_only) = (0, others().filter(is_run).count() == 0);
        // Among several pointers, a count that names none belongs to the one just before it, or else just after it.
        let is_beside = |&it: &usize| {
            let after_own = (at + 1..it).all(|between| is_number(&between));
            is_only || it > at && after_own || it + 1 == at && !(0..it).any(|before| is_run(&before))
        };
        let mut counts_of_it = if own.is_empty() { general.filter(is_beside).collect() } else { own };
        let end = others().filter(is_alike).find(|&it| it > at && has(&members[it].name, END));
        if let Some(end) = end {
            if let Some(third) = others().filter(is_alike).find(|&it| it != end) {
                return disagreeing(&members[third].name);
            }
            shapes[end] = Some(Shape::End(name.clone(), all.size(to).max(1)));
        } else if counts_of_it.is_empty() {
            let named = |list: &str| counts.iter().copied().find(|&it| is_only && has(&members[it].name, list));
            let [Some(rows), Some(columns)] = SIDES.map(named) else {
                // A plural is more than one element, and nothing says how many.
                shapes[at] = (name.ends_with('s') && !counts.is_empty() && !all.is_byte(to)).then_some(Shape::Unknown);
                return Ok(());
            };
            if let Some(other) = named(LAYOUT) {
                return disagreeing(&members[other].name);
            }
            shapes[rows] = Some(Shape::Small(self.most_of(to)));
            shapes[columns] = Some(Shape::Factor(name.clone(), members[rows].name.clone()));
        } else {
            let is_size = |&it: &usize| has(&members[it].name, "size");
            let capacity = counts_of_it.iter().position(|&it| has(&members[it].name, CAPACITY));
            let whole = counts_of_it.remove(capacity.or_else(|| counts_of_it.iter().position(is_size)).unwrap_or(0));
            (shapes[whole], least) = (Some(Shape::Length(name.clone())), usize::from(capacity.is_some()));
            let positions = counts.iter().filter(|&&it| it != whole && is_only && has(&members[it].name, POSITION));
            positions.chain(&counts_of_it).for_each(|&it| shapes[it] = Some(Shape::Within(name.clone())));
        }
        let (element, most) = self.elements(to, self.most_of(to))?;
        shapes[at] = Some(Shape::Slice { element, least: least.min(most), most, leader: name.clone() });
        Ok(())
    }
}
