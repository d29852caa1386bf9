//! How saved values become bytes.
//!
//! Whole numbers are LEB128, and floats are little-endian. A list is its length, then its items. A
//! name is spelt out where it is first used, and numbered after that. A record starts with a whole
//! number that has a bit for each field, and leaves out those whose bytes would all be 0. So a record
//! can gain fields at its end, up to 63 in all, and older snapshots read as if those were blank.
//!
//! Reading trusts nothing: memory is taken only for items that have been read.

use std::collections::HashMap;

use glam::Vec3;

use crate::limits;

/// What is wrong with some bytes.
pub(crate) type Damage = &'static str;

const ENDS_EARLY: Damage = "it ends too soon";
const TOO_LARGE: Damage = "a number is too large";
pub(crate) const UNKNOWN: Damage = "it holds something that this release does not know";

/// What a field that was left out is read from. No value that can be all zeros is longer.
static BLANK: [u8; 64] = [0; 64];

/// A value that a snapshot can hold. Its names live for `'a`.
pub(crate) trait Wire<'a>: Sized {
    fn put(&self, writer: &mut Writer<'a>);
    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage>;
}

/// Appends `value` to `bytes`, with a numbering of names of its own.
pub(crate) fn encode<'a>(value: &impl Wire<'a>, bytes: Vec<u8>) -> Vec<u8> {
    let mut writer = Writer { bytes, names: HashMap::new() };
    value.put(&mut writer);
    writer.bytes
}

pub(crate) fn decode<'a, T: Wire<'a>>(bytes: &'a [u8]) -> Result<T, Damage> {
    let mut reader = Reader::new(bytes);
    let value = T::take(&mut reader)?;
    if reader.bytes.is_empty() { Ok(value) } else { Err("it goes on past its end") }
}

pub(crate) struct Writer<'a> {
    bytes: Vec<u8>,
    names: HashMap<&'a str, usize>,
}

impl<'a> Writer<'a> {
    /// Writes what reads back as a `&[u8]`.
    pub fn slice(&mut self, bytes: &[u8]) {
        bytes.len().put(self);
        self.bytes.extend_from_slice(bytes);
    }

    pub fn begin_record(&mut self) -> OpenRecord {
        self.bytes.push(0);
        OpenRecord { start: self.bytes.len() - 1, present: 0, next_bit: 1 }
    }

    pub fn field(&mut self, record: &mut OpenRecord, value: &impl Wire<'a>) {
        let start = self.bytes.len();
        value.put(self);
        if self.bytes[start..].iter().all(|&byte| byte == 0) {
            self.bytes.truncate(start);
        } else {
            record.present |= record.next_bit;
        }
        record.next_bit <<= 1;
    }

    /// Writes the bits before the fields. One byte was kept for them, which is enough for most.
    pub fn end_record(&mut self, OpenRecord { start, present, .. }: OpenRecord) {
        self.bytes[start] = present as u8;
        if present >= 0x80 {
            self.bytes[start] |= 0x80;
            let end = self.bytes.len();
            (present >> 7).put(self);
            let more = self.bytes.len() - end;
            self.bytes[start + 1..].rotate_right(more);
        }
    }
}

/// A record that is being written.
pub(crate) struct OpenRecord {
    start: usize,
    present: u64,
    next_bit: u64,
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    names: Vec<&'a str>,
    /// How many lists it is inside.
    depth: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, names: Vec::new(), depth: 0 }
    }

    fn slice(&mut self, length: usize) -> Result<&'a [u8], Damage> {
        self.bytes.split_off(..length).ok_or(ENDS_EARLY)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Damage> {
        self.slice(N)?.try_into().map_err(|_| ENDS_EARLY)
    }

    /// The bits that say which of a record's fields follow.
    pub fn begin_record(&mut self, fields: usize) -> Result<u64, Damage> {
        let present = u64::take(self)?;
        if present >> fields == 0 { Ok(present) } else { Err(UNKNOWN) }
    }

    pub fn field<T: Wire<'a>>(&mut self, present: &mut u64) -> Result<T, Damage> {
        let is_present = *present & 1 != 0;
        *present >>= 1;
        if is_present { T::take(self) } else { T::take(&mut Self::new(&BLANK)) }
    }

    fn nested<T>(
        &mut self,
        take: impl FnOnce(&mut Self) -> Result<T, Damage>,
    ) -> Result<T, Damage> {
        if self.depth > 2 * limits::GRAPH_DEPTH + 8 {
            return Err("its nodes are nested too deeply");
        }
        self.depth += 1;
        let taken = take(self);
        self.depth -= 1;
        taken
    }
}

impl<'a> Wire<'a> for u64 {
    fn put(&self, writer: &mut Writer<'a>) {
        let mut left = *self;
        while left >= 0x80 {
            writer.bytes.push(left as u8 | 0x80);
            left >>= 7;
        }
        writer.bytes.push(left as u8);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = reader.array()?;
            number |= Self::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(number);
            }
        }
        Err(TOO_LARGE)
    }
}

/// Types that are saved as another.
macro_rules! saved_as {
    ($($ty:ty as $saved:ty: $there:expr, $back:expr;)*) => {$(
        impl<'a> Wire<'a> for $ty {
            fn put(&self, writer: &mut Writer<'a>) {
                let there: fn(Self) -> $saved = $there;
                there(*self).put(writer);
            }

            fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
                let back: fn($saved) -> Option<Self> = $back;
                back(Wire::take(reader)?).ok_or(TOO_LARGE)
            }
        }
    )*};
}

saved_as! {
    usize as u64: |n| n as u64, |n| n.try_into().ok();
    u32 as u64: u64::from, |n| n.try_into().ok();
    bool as u64: u64::from, |n| (n < 2).then_some(n == 1);
    // Zigzag, so that small negative numbers are short too.
    i32 as u32: |n| ((n << 1) ^ (n >> 31)) as u32, |n| Some((n >> 1) as i32 ^ -((n & 1) as i32));
    i16 as i32: i32::from, |n| n.try_into().ok();
    Vec3 as [f32; 3]: Vec3::into, |axes| Some(Vec3::from(axes)).filter(|axes| axes.is_finite());
}

macro_rules! little_endian {
    ($($ty:ty),*) => {$(
        impl<'a> Wire<'a> for $ty {
            fn put(&self, writer: &mut Writer<'a>) {
                writer.bytes.extend(self.to_le_bytes());
            }

            fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
                reader.array().map(Self::from_le_bytes)
            }
        }
    )*};
}

little_endian!(u8, f32, f64);

impl<'a> Wire<'a> for &'a [u8] {
    fn put(&self, writer: &mut Writer<'a>) {
        writer.slice(self);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let length = usize::take(reader)?;
        reader.slice(length)
    }
}

/// 0 is the empty name, 1 is followed by a new name, and from 2 on are those seen so far.
impl<'a> Wire<'a> for &'a str {
    fn put(&self, writer: &mut Writer<'a>) {
        let next = writer.names.len() + 2;
        let number = if self.is_empty() { 0 } else { *writer.names.entry(self).or_insert(next) };
        if number != next {
            return number.put(writer);
        }
        1_u8.put(writer);
        self.as_bytes().put(writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        match usize::take(reader)? {
            0 => Ok(""),
            1 => {
                let name = str::from_utf8(Wire::take(reader)?).map_err(|_| "a name is not text")?;
                reader.names.push(name);
                Ok(name)
            }
            number => reader.names.get(number - 2).copied().ok_or("a name was never spelt out"),
        }
    }
}

impl<'a, T: Wire<'a> + Copy + Default, const N: usize> Wire<'a> for [T; N] {
    fn put(&self, writer: &mut Writer<'a>) {
        self.iter().for_each(|item| item.put(writer));
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = T::take(reader)?;
        }
        Ok(items)
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn put(&self, writer: &mut Writer<'a>) {
        self.len().put(writer);
        self.iter().for_each(|item| item.put(writer));
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        // Every item takes a byte at least, so a false length soon runs out of them.
        let length = usize::take(reader)?;
        reader.nested(|reader| (0..length).map(|_| T::take(reader)).collect())
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Box<T> {
    fn put(&self, writer: &mut Writer<'a>) {
        T::put(self, writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        reader.nested(T::take).map(Self::new)
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Option<T> {
    fn put(&self, writer: &mut Writer<'a>) {
        self.is_some().put(writer);
        self.iter().for_each(|item| item.put(writer));
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        bool::take(reader)?.then(|| T::take(reader)).transpose()
    }
}

impl<'a, A: Wire<'a>, B: Wire<'a>> Wire<'a> for (A, B) {
    fn put(&self, writer: &mut Writer<'a>) {
        self.0.put(writer);
        self.1.put(writer);
    }

    fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
        Ok((A::take(reader)?, B::take(reader)?))
    }
}

/// Declares structs that are saved field by field. A field is refused if it fails its test.
macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident $(<$life:lifetime>)? {
        $($(#[$doc:meta])* $field:ident: $ty:ty $(where $test:expr)?,)*
    })*) => {
        #[cfg(test)]
        pub(crate) const RECORDS: &[&str] = &[$(
            concat!(stringify!($name), "=", $(stringify!($field), ":", stringify!($ty), ";"),*)
        ),*];

        $($(#[$meta])*
        pub(crate) struct $name $(<$life>)? {
            $($(#[$doc])* pub $field: $ty,)*
        }

        impl<'a> Wire<'a> for $name $(<$life>)? {
            fn put(&self, writer: &mut Writer<'a>) {
                let mut record = writer.begin_record();
                $(writer.field(&mut record, &self.$field);)*
                writer.end_record(record);
            }

            fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
                let mut present = reader.begin_record([$(stringify!($field)),*].len())?;
                let record = Self { $($field: reader.field(&mut present)?,)* };
                $($(
                    let test: fn(&$ty) -> bool = $test;
                    if !test(&record.$field) {
                        let place = concat!(stringify!($name), ".", stringify!($field), " is impossible");
                        return Err(place);
                    }
                )?)*
                Ok(record)
            }
        })*
    };
}

/// Gives each variant of an enum the byte that it is saved as, before what it holds.
macro_rules! choices {
    ($($name:ty { $($code:literal => $variant:ident $(($held:ident))?,)* })*) => {
        #[cfg(test)]
        const CHOICES: &[&str] = &[$(
            concat!(stringify!($name), "=", $($code, ":", stringify!($variant), ";"),*)
        ),*];

        $(impl<'a> Wire<'a> for $name {
            fn put(&self, writer: &mut Writer<'a>) {
                match self {$(
                    Self::$variant $(($held))? => {
                        u8::put(&$code, writer);
                        $($held.put(writer);)?
                    }
                )*}
            }

            fn take(reader: &mut Reader<'a>) -> Result<Self, Damage> {
                match u8::take(reader)? {
                    $($code => {
                        $(let $held = Wire::take(reader)?;)?
                        Ok(Self::$variant $(($held))?)
                    })*
                    _ => Err($crate::graph::snapshot::wire::UNKNOWN),
                }
            }
        })*
    };
}

pub(crate) use {choices, records};
