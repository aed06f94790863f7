//! Matrix kernels, each of which multiplies one panel of pixels by one panel of weights.

use std::any::Any;

use tract_onnx::{
    prelude::Datum,
    tract_core::tract_linalg::{
        LADatum, MmmDispatch,
        mmm::{DynKernel, FusedKerSpec, MMMInputFormat, OutputStoreKer, Query, Suitable},
        pack::{PackedFormat, PackedI8K4},
    },
};

/// The strictest alignment that any kernel asks of a panel, in bytes. As much may be read past a panel's end.
const ALIGNMENT: usize = 512;

/// What a kernel takes of one pixel, or of one output's weights, in one step.
pub(super) trait Unit: Copy + Default + Send + Sync + 'static {
    /// How many input channels that is.
    const DEPTH: usize;
    type Sum: LADatum;

    /// The unit number `index` of four channels.
    fn of(channels: [i8; 4], index: usize) -> Self;
    fn whole(sum: Self::Sum) -> i32;
    fn is_packed_as(format: &dyn MMMInputFormat) -> bool;
}

/// For dot-product instructions: ARM's SDOT and x86's VNNI.
impl Unit for [i8; 4] {
    const DEPTH: usize = 4;
    type Sum = i32;

    fn of(channels: [i8; 4], _: usize) -> Self {
        channels
    }

    fn whole(sum: i32) -> i32 {
        sum
    }

    fn is_packed_as(format: &dyn MMMInputFormat) -> bool {
        format.is::<PackedI8K4>()
    }
}

/// For our own kernel.
impl Unit for [i16; 2] {
    const DEPTH: usize = 2;
    type Sum = i32;

    fn of(channels: [i8; 4], index: usize) -> Self {
        [0, 1].map(|lane| i8::of(channels, 2 * index + lane).into())
    }

    fn whole(sum: i32) -> i32 {
        sum
    }

    fn is_packed_as(_: &dyn MMMInputFormat) -> bool {
        false
    }
}

impl Unit for i8 {
    const DEPTH: usize = 1;
    type Sum = i32;

    fn of(channels: [i8; 4], index: usize) -> Self {
        (u32::from_le_bytes(channels.map(i8::cast_unsigned)) >> (8 * (index % 4))) as i8
    }

    fn whole(sum: i32) -> i32 {
        sum
    }

    fn is_packed_as(format: &dyn MMMInputFormat) -> bool {
        is_plain::<Self>(format)
    }
}

impl Unit for f32 {
    const DEPTH: usize = 1;
    type Sum = f32;

    fn of(channels: [i8; 4], index: usize) -> Self {
        i8::of(channels, index).into()
    }

    fn whole(sum: f32) -> i32 {
        sum as i32
    }

    fn is_packed_as(format: &dyn MMMInputFormat) -> bool {
        is_plain::<Self>(format)
    }
}

fn is_plain<T: Datum>(format: &dyn MMMInputFormat) -> bool {
    let is_fit = |plain: &PackedFormat| plain.dt == T::datum_type() && ALIGNMENT.is_multiple_of(plain.alignment_bytes);
    format.downcast_ref::<PackedFormat>().is_some_and(is_fit)
}

/// Panels of `steps` records, each of `lanes` units, placed in memory as the kernels need.
#[derive(Default)]
pub(super) struct Panels<U> {
    units: Vec<U>,
    lanes: usize,
    steps: usize,
}

impl<U: Unit> Panels<U> {
    const SLACK: usize = ALIGNMENT / size_of::<U>();

    /// Makes room for `count` panels, whose contents are then left over from before.
    pub fn reshape(&mut self, count: usize, lanes: usize, steps: usize) {
        (self.lanes, self.steps) = (lanes, steps);
        let length = count * self.stride() + 2 * Self::SLACK;
        self.units.resize(length.max(self.units.len()), U::default());
    }

    /// With the slack after it, which may be the next panel's start.
    pub fn panel_mut(&mut self, index: usize) -> &mut [U] {
        let start = self.start(index);
        &mut self.units[start..][..self.lanes * self.steps + Self::SLACK]
    }

    fn panel(&self, index: usize) -> &[U] {
        &self.units[self.start(index)..][..self.lanes * self.steps]
    }

    fn address(&self, index: usize) -> *const u8 {
        self.units[self.start(index)..][..self.stride() + Self::SLACK].as_ptr().cast()
    }

    fn start(&self, index: usize) -> usize {
        self.units.as_ptr().addr().wrapping_neg() % ALIGNMENT / size_of::<U>() + index * self.stride()
    }

    fn stride(&self) -> usize {
        (self.lanes * self.steps).next_multiple_of(Self::SLACK)
    }
}

type Tile<U> = unsafe fn(&[U], &[U], &mut [<U as Unit>::Sum], usize);

#[derive(Clone, Copy)]
enum Code<U: Unit> {
    /// With the number of its packing.
    Tract(unsafe fn(&[FusedKerSpec<U::Sum>]) -> isize, usize),
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only x86 needs one"))]
    Own(Tile<U>),
}

/// A kernel that this CPU can run.
#[derive(Clone)]
pub(super) struct Kernel<U: Unit> {
    pub name: String,
    /// The size of the tile that one call gives. The channels are a multiple of four.
    pub pixels: usize,
    pub channels: usize,
    code: Code<U>,
}

impl Kernel<[i16; 2]> {
    /// Our own, if this CPU runs it.
    pub fn pairs() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            use super::pairs::{CHANNELS, PIXELS, multiply};
            let name = "own_avx2_i32_16x4".to_owned();
            return Some(Self { name, pixels: PIXELS, channels: CHANNELS, code: Code::Own(multiply) });
        }
        None
    }
}

impl<U: Unit> Kernel<U> {
    /// The best of tract's that takes such units, if there is one.
    pub fn best() -> Option<Self> {
        let dispatch = MmmDispatch::native();
        // A convolution of middling size.
        let query = Query::plain(U::Sum::datum_type(), Some(144), Some(1152), Some(128));
        let mut suitable = dispatch.suitable(&query);
        suitable.retain(|candidate| Self::of(candidate).is_some());
        // tract knows each ARM core. On x86 it times the CPU, which a busy machine gets wrong, and the largest tile wins.
        let preferred = cfg!(not(target_arch = "x86_64")).then(|| dispatch.preferred(&query, &suitable)).flatten();
        let rank = |(kernel, ..): &Suitable| {
            (kernel.arch().is_some(), kernel.mr() * kernel.nr(), kernel.mr(), kernel.isa().level())
        };
        Self::of(&preferred.or_else(|| suitable.into_iter().max_by_key(rank))?)
    }

    fn of((kernel, packing, extractor): &Suitable) -> Option<Self> {
        let (a, b) = &kernel.packings()[*packing];
        if extractor.is_some() || !U::is_packed_as(&**a) || !U::is_packed_as(&**b) {
            return None;
        }
        let any: &dyn Any = &**kernel;
        macro_rules! code_of {
            ($($rows:literal x $columns:literal),*) => {
                None$(.or(any.downcast_ref::<DynKernel<$rows, $columns, U::Sum>>().map(|kernel| kernel.kernel)))*
            };
        }
        let code = code_of!(4 x 4, 8 x 4, 8 x 8, 12 x 8, 16 x 4, 16 x 8, 16 x 12, 16 x 16, 24 x 4, 48 x 4)?;
        let (name, code) = (kernel.name().to_owned(), Code::Tract(code, *packing));
        Some(Self { name, pixels: kernel.mr(), channels: kernel.nr(), code })
    }

    /// Fills `sums`, which has a row for each of the channels of one panel of weights, from the first panels of pixels.
    pub fn multiply(&self, pixels: &Panels<U>, weights: &Panels<U>, weight_panel: usize, sums: &mut [U::Sum]) {
        assert!((pixels.lanes, weights.lanes, pixels.steps) == (self.pixels, self.channels, weights.steps));
        let (row, item_size) = (sums.len() / self.channels, size_of::<U::Sum>());
        let (panels, k) = (0..row / self.pixels, pixels.steps * U::DEPTH);
        let (code, packing) = match self.code {
            Code::Tract(code, packing) => (code, packing),
            Code::Own(tile) => {
                let weights = weights.panel(weight_panel);
                #[expect(unsafe_code, reason = "`pairs` has found that the CPU has the instructions")]
                return panels
                    .for_each(|at| unsafe { tile(pixels.panel(at), weights, &mut sums[at * self.pixels..], row) });
            }
        };
        // The pixels go where the kernel's vectors lie, which it stores fastest. In this one, those are its columns.
        let has_pixel_columns = (self.pixels, self.channels) == (16, 16);
        for panel in panels {
            let (pixels, weights) = ((pixels.address(panel), 1), (weights.address(weight_panel), row));
            let ((pa, down), (pb, across)) = if has_pixel_columns { (weights, pixels) } else { (pixels, weights) };
            let (row_byte_stride, col_byte_stride) = ((down * item_size) as isize, (across * item_size) as isize);
            let ptr = sums[panel * self.pixels..].as_mut_ptr().cast();
            let program = [
                FusedKerSpec::Clear,
                FusedKerSpec::AddMatMul { k, pa, pb, packing },
                FusedKerSpec::Store(OutputStoreKer { ptr, row_byte_stride, col_byte_stride, item_size }),
                FusedKerSpec::Done,
            ];
            // SAFETY: tract found that this CPU runs the kernel, and `of` that it takes these units. Both panels are
            // aligned and `k` deep, and the tile lies within `sums`.
            #[expect(unsafe_code, reason = "the kernels are assembly")]
            let status = unsafe { code(&program) };
            assert_eq!(status, 0, "{} refused its program", self.name);
        }
    }
}
