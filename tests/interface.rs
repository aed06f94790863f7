//! Macros that compile only while an item has the path and the type that they are given.

macro_rules! types {
    ($($type:ty: $($bound:ident),+;)*) => {$(
        const _: fn() = || {
            fn has_bounds<T: $($bound +)+>() {}
            has_bounds::<$type>();
        };
    )*};
}

macro_rules! fields {
    ($($type:path { $($field:ident: $field_type:ty),* })*) => {$($(
        const _: fn(&$type) -> &$field_type = |it| &it.$field;
    )*)*};
}

macro_rules! variants {
    ($($type:path { $($variant:ident $({ $($field:tt: $field_type:ty),* })?),* })*) => {$($(
        const _: fn($type) = |it| {
            type Enum = $type;
            $($(if let Enum::$variant { $field: value, .. } = &it {
                let _: &$field_type = value;
            })*)?
            let _ = matches!(it, Enum::$variant { .. });
        };
    )*)*};
}

macro_rules! functions {
    ($($($segment:ident)::+($($name:ident: $type:ty),*) -> $result:ty;)*) => {$(
        const _: () = {
            fn _call($($name: $type),*) {
                let _: $result = $($segment)::+($($name),*);
            }
        };
    )*};
}
