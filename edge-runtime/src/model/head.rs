use serde::{Deserialize, Serialize};

/// What the tower and the locator make of one part.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Features {
    /// One embedding for a query; one for each rotation, end to end, for a view.
    pub embeddings: Vec<f32>,
    /// The part's diameter in source pixels.
    pub size: f32,
    /// The logarithms of its length, its width, the root of its area and its diameter as it is outlined, in that size.
    pub(crate) outline: Option<[f32; 4]>,
}

impl Features {
    /// Features of a part of diameter `size`.
    pub fn new(embeddings: Vec<f32>, size: f32) -> Self {
        Self { embeddings, size, outline: None }
    }

    /// As it is outlined. An old view may have been found with its shadow.
    pub(crate) fn diameter(&self) -> f32 {
        self.size * self.outline.map_or(1.0, |[.., diameter]| diameter.exp())
    }

    /// The squared logarithm of the ratio of two parts' sizes.
    pub fn size_gap(&self, other: &Self) -> f32 {
        (self.diameter() / other.diameter()).ln().powi(2)
    }

    /// The first rotation of a view, as a query for `head`.
    pub fn upright(&self, head: &Head) -> Self {
        Self { embeddings: self.embeddings.iter().take(head.dimensions()).copied().collect(), ..*self }
    }
}

/// Whether the parts' sizes in pixels take part in a comparison.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Size {
    /// For a fixed camera.
    #[default]
    Compared,
    /// For pictures taken from varying distances.
    Ignored,
}

/// The trained comparison of two embeddings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Head {
    /// Koch's head, with a term for size: `bias − Σ weightsⱼ·|aⱼ − bⱼ| − size_weight·ln²(size a / size b)`.
    /// Squaring forgives the small changes of size that perspective makes, and not the next size of a part.
    WeightedL1 {
        /// One for each dimension of the embedding.
        weights: Vec<f32>,
        /// The logit of two identical parts.
        bias: f32,
        /// 0 for a tower that does not use size.
        size_weight: f32,
    },
    /// `bias − weight·(1 − cos(a, b))`, less the term for size.
    Cosine {
        /// The length of the embeddings.
        dimensions: usize,
        /// The weight of the distance.
        weight: f32,
        /// The logit of two identical parts.
        bias: f32,
        /// 0 for a tower that does not use size.
        size_weight: f32,
    },
    /// `bias − weight·‖a − b‖`, less the term for size.
    Euclidean {
        /// The length of the embeddings.
        dimensions: usize,
        /// Whether the distance is squared.
        squared: bool,
        /// The weight of the distance.
        weight: f32,
        /// The logit of two identical parts.
        bias: f32,
        /// 0 for a tower that does not use size.
        size_weight: f32,
    },
    /// A learned comparison: `bias − Σ weightsₖ·relu(hiddenₖ · [|a − b|, a·b, 1])`, less the term for size.
    Relation {
        /// For each hidden unit, its weights for the differences, then those for the products, then its bias.
        hidden: Vec<Vec<f32>>,
        /// One for each hidden unit.
        weights: Vec<f32>,
        /// The logit where no unit is active.
        bias: f32,
        /// 0 for a tower that does not use size.
        size_weight: f32,
    },
}

impl Head {
    /// The length of the embeddings that it compares.
    pub fn dimensions(&self) -> usize {
        match self {
            Self::WeightedL1 { weights, .. } => weights.len(),
            Self::Cosine { dimensions, .. } | Self::Euclidean { dimensions, .. } => *dimensions,
            Self::Relation { hidden, .. } => hidden.first().map_or(0, |unit| unit.len() / 2),
        }
    }

    /// The head's logit for a query against the best rotation of a view.
    pub fn logit(&self, query: &Features, view: &Features, size: Size) -> f32 {
        self.bias()
            - self.least_distance(&query.embeddings, &view.embeddings)
            - self.size_penalty(query.diameter(), view.diameter(), size)
    }

    /// From the first of a part's embeddings to the nearest of a view's.
    pub(crate) fn least_distance(&self, part: &[f32], view: &[f32]) -> f32 {
        let upright = &part[..self.dimensions().min(part.len())];
        view.chunks_exact(self.dimensions().max(1))
            .map(|turn| self.distance(upright, turn))
            .fold(f32::INFINITY, f32::min)
    }

    /// A logit is this, less the distance and the size penalty.
    pub fn bias(&self) -> f32 {
        self.bias_and_size_weight()[0]
    }

    /// What the diameters of a part and of a view take off the logit.
    pub(crate) fn size_penalty(&self, query: f32, view: f32, size: Size) -> f32 {
        match size {
            Size::Compared => self.bias_and_size_weight()[1] * (query / view).ln().powi(2),
            Size::Ignored => 0.0,
        }
    }

    fn bias_and_size_weight(&self) -> [f32; 2] {
        let (Self::WeightedL1 { bias, size_weight, .. }
        | Self::Cosine { bias, size_weight, .. }
        | Self::Euclidean { bias, size_weight, .. }
        | Self::Relation { bias, size_weight, .. }) = self;
        [*bias, *size_weight]
    }

    pub(crate) fn distance(&self, a: &[f32], b: &[f32]) -> f32 {
        let dot = |a: &[f32], b: &[f32]| sum([a, b], |[a, b]| a * b);
        match self {
            Self::WeightedL1 { weights, .. } => weighted_l1(weights, a, b),
            Self::Cosine { weight, .. } => weight * (1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1e-12)),
            Self::Euclidean { squared, weight, .. } => {
                let square = sum([a, b], |[a, b]| (a - b) * (a - b));
                weight * if *squared { square } else { square.sqrt() }
            }
            Self::Relation { hidden, weights, .. } => {
                let pairs = || a.iter().zip(b);
                let differences = pairs().map(|(a, b)| (a - b).abs());
                let inputs: Vec<f32> = differences.chain(pairs().map(|(a, b)| a * b)).chain([1.0]).collect();
                hidden.iter().zip(weights).map(|(unit, weight)| weight * dot(unit, &inputs).max(0.0)).sum()
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let are_finite = |values: &[f32]| values.iter().all(|value| value.is_finite());
        let has_weights = match self {
            Self::WeightedL1 { weights, .. } => are_finite(weights),
            Self::Cosine { weight, .. } | Self::Euclidean { weight, .. } => weight.is_finite() && *weight > 0.0,
            Self::Relation { hidden, weights, .. } => {
                let is_whole = |unit: &Vec<f32>| unit.len() == 2 * self.dimensions() + 1 && are_finite(unit);
                hidden.len() == weights.len() && are_finite(weights) && hidden.iter().all(is_whole)
            }
        };
        let is_sound = has_weights && self.dimensions() > 0 && are_finite(&self.bias_and_size_weight());
        is_sound.then_some(()).ok_or_else(|| "the head's weights are missing or not finite".to_owned())
    }
}

/// Separate sums let the compiler use SIMD without reordering additions.
const LANES: usize = 16;

fn sum([a, b]: [&[f32]; 2], term: impl Fn([f32; 2]) -> f32) -> f32 {
    let (a, b) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.0.iter().zip(b.0) {
        for lane in 0..LANES {
            sums[lane] += term([a[lane], b[lane]]);
        }
    }
    sums.into_iter().chain(a.1.iter().zip(b.1).map(|(&a, &b)| term([a, b]))).sum()
}

fn weighted_l1(weights: &[f32], a: &[f32], b: &[f32]) -> f32 {
    let (weights, a, b) = (weights.as_chunks::<LANES>(), a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for ((weights, a), b) in weights.0.iter().zip(a.0).zip(b.0) {
        for lane in 0..LANES {
            sums[lane] += weights[lane] * (a[lane] - b[lane]).abs();
        }
    }
    let rest = weights.1.iter().zip(a.1).zip(b.1).map(|((weight, a), b)| weight * (a - b).abs());
    sums.into_iter().chain(rest).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logit_takes_the_best_rotation_and_the_size_ratio() {
        // 19 dimensions cover both the lanes and the remainder.
        let head = Head::WeightedL1 { weights: (1..=19).map(|n| n as f32).collect(), bias: 100.0, size_weight: 2.0 };
        let query = Features::new(vec![1.0; 19], 30.0);
        let view = Features::new([[3.0; 19], [0.5; 19]].concat(), 60.0);
        assert_eq!(head.logit(&query, &view, Size::Ignored), 100.0 - 0.5 * 190.0);
        assert!((head.logit(&query, &view, Size::Compared) - (5.0 - 2.0 * 2_f32.ln().powi(2))).abs() < 1e-5);
    }

    #[test]
    fn each_other_kind_computes_its_formula() {
        let logit = |json: &str| {
            let head: Head = serde_json::from_str(&format!(r#"{{{json}, "bias": 1, "size_weight": 0}}"#)).unwrap();
            let [a, b] = [[3.0, 4.0], [0.0, 8.0]].map(|embedding| Features::new(embedding.to_vec(), 1.0));
            head.check().map(|()| (1000.0 * head.logit(&a, &b, Size::Compared)).round() / 1000.0)
        };
        assert_eq!(logit(r#""kind": "cosine", "dimensions": 2, "weight": 10"#), Ok(-1.0));
        assert_eq!(logit(r#""kind": "euclidean", "dimensions": 2, "squared": false, "weight": 2"#), Ok(-9.0));
        assert_eq!(logit(r#""kind": "euclidean", "dimensions": 2, "squared": true, "weight": 2"#), Ok(-49.0));
        let relation = r#""kind": "relation", "hidden": [[1, 2, 9, 0.5, 3], [-1, 0, 0, 0, 2]], "weights": [2, 7]"#;
        assert_eq!(logit(relation), Ok(1.0 - 2.0 * 30.0));
        assert!(logit(&relation.replace("0, 0, 0, ", "")).is_err() && logit(&relation.replace(", 7", "")).is_err());
        assert!(logit(r#""kind": "cosine", "dimensions": 0, "weight": 10"#).is_err());
    }
}
