//! The matrix product that all convolutions come down to.

use gemm::Parallelism;

/// A matrix over a slice.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    values: &'a [f32],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    /// One row after another.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }
}

/// What becomes of the values that the target held.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Replaced,
    AddedTo,
}

/// Writes `a · b` to `target`, row by row.
#[expect(unsafe_code, reason = "gemm takes raw pointers")]
pub(super) fn multiply(target: &mut [f32], mode: Target, a: Matrix, b: Matrix, on_all_cores: bool) {
    let ([rows, depth], columns) = (a.shape, b.shape[1]);
    assert!(depth == b.shape[0] && target.len() == rows * columns, "the matrices do not fit");
    let threads = if on_all_cores { Parallelism::Rayon(0) } else { Parallelism::None };
    let ([a_row, a_column], [b_row, b_column]) = (a.strides.map(usize::cast_signed), b.strides.map(usize::cast_signed));
    // SAFETY: a `Matrix` never reaches past its slice, the target's length was just checked,
    // and a `&mut` overlaps neither factor.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            target.as_mut_ptr(),
            1,
            columns.cast_signed(),
            mode == Target::AddedTo,
            a.values.as_ptr(),
            a_column,
            a_row,
            b.values.as_ptr(),
            b_column,
            b_row,
            1.0,
            1.0,
            false,
            false,
            false,
            threads,
        );
    }
}

pub(super) fn transpose(matrix: &[f32], columns: usize) -> Vec<f32> {
    // A band of rows at a time, so that each line of the cache is filled at once.
    const BAND: usize = 16;
    let (rows, mut turned) = (matrix.len() / columns, vec![0.0; matrix.len()]);
    for (band, values) in matrix.chunks(BAND * columns).enumerate() {
        for (column, line) in turned.chunks_exact_mut(rows).enumerate() {
            for (target, row) in line[band * BAND..].iter_mut().zip(values.chunks_exact(columns)) {
                *target = row[column];
            }
        }
    }
    turned
}
