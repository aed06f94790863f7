//! How large a network's tensors get.

use super::{Conv, Layer, Network, pictures_at_once};
use crate::{device::Largest, recipe::Recipe};

impl Network {
    /// Among the weights and the maps. A gradient or a moment is as large as what it belongs to.
    pub fn largest_tensor(&self, recipe: &Recipe) -> Largest {
        let mut side = recipe.input.size as usize;
        let (mut maps, mut weights, mut unfolded) = (recipe.input.channels() * side * side, 0, 0);
        let mut through = |conv: &Conv, side: usize, learns: bool| {
            let side = conv.output_side(side);
            (maps, weights) = (maps.max(conv.outputs() * side * side), weights.max(conv.parameters() - conv.outputs()));
            // For a gradient, a tuned kernel lays out all that each place reads.
            let read = conv.parameters() / conv.outputs() - 1;
            unfolded = unfolded.max(if learns { side * side * read } else { 0 });
            side
        };
        for (at, layer) in self.layers().enumerate() {
            let learns = at >= self.frozen.layers.len();
            side = match layer {
                Layer::ConvRelu(conv) => through(conv, side, learns),
                Layer::Pool(pool) => pool.output_side(side),
                Layer::Descent(descent) => through(&descent.exit, side, learns),
                Layer::Residual(block) => {
                    let inner = through(&block.first, side, learns);
                    through(&block.second, inner, learns)
                }
            };
        }
        through(&self.top.projection, side, true);
        let pictures = recipe.training.pictures();
        let maps = (maps * pictures.max(pictures_at_once(&recipe.input))).max(unfolded * pictures);
        let (values, what, settings) = match maps > weights {
            true => (maps, "one layer's maps of a batch", "training.classes_per_batch or the tower's width"),
            false => (weights, "one layer's weights", "tower.embedding or input.size"),
        };
        Largest { bytes: (values * size_of::<f32>()) as u64, what, settings }
    }
}
