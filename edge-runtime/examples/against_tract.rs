//! Times each model's tower as a station runs it and in tract's own runner, each in int8 and in f32.
//!
//! `cargo run --release --example against_tract -- MODEL...`

use std::{collections::HashMap, env, path::PathBuf, time::Instant};

use edge_runtime::{
    model::{Arithmetic, Model},
    picture::Picture,
};
use tract_onnx::{
    pb::{GraphProto, NodeProto, TensorProto, tensor_proto::DataType, type_proto},
    prelude::*,
    tensor::load_tensor,
};

const ROUNDS: usize = 20;
/// The float graph rounds nothing, so its embedding is only close to the file's.
const MIN_COSINE: f32 = 0.9;

type Way<'a> = Box<dyn Fn() -> TractResult<Vec<f32>> + 'a>;

fn main() -> TractResult<()> {
    for path in env::args_os().skip(1).map(PathBuf::from) {
        let (mut int8, mut float) = (Model::load(&path)?, Model::load(&path)?);
        int8.set_arithmetic(Arithmetic::Int8);
        float.set_arithmetic(Arithmetic::F32);
        let (input, file) = (int8.metadata().input, tract_onnx::onnx().proto_model_for_path(&path)?);
        let shade = |x: u32, y: u32| if x.abs_diff(y) < input.size / 8 { [40, 60, 90] } else { [220; 3] };
        let crop = &Picture::from_fn(input.size, input.size, |x, y| image::Rgb(shade(x, y)));
        let shape = [1, input.channels(), input.size as usize, input.size as usize];
        let pixels = Tensor::from_shape(&shape, &input.planes(crop))?;

        let mut expanded = file.clone();
        expanded.graph = file.graph.clone().map(in_floats).transpose()?;
        let in_tract = |onnx, pixels: Tensor| -> TractResult<Way> {
            let runner = tract_onnx::onnx().model_for_proto_model(onnx)?.into_optimized()?.into_runnable()?;
            Ok(Box::new(move || {
                let outputs = runner.run(tvec![pixels.clone().into()])?;
                Ok(outputs[0].to_plain_array_view::<f32>()?.iter().copied().collect())
            }))
        };
        let [own_int8, own_f32, tract_int8, tract_f32] = race([
            Box::new(|| Ok(int8.embed(crop)?)),
            Box::new(|| Ok(float.embed(crop)?)),
            in_tract(&file, pixels.clone())?,
            in_tract(&expanded, pixels.cast_to::<f32>()?.into_owned())?,
        ])?;
        println!(
            "{}: the station {own_int8:.2} ms in int8 and {own_f32:.2} in f32, tract's runner {tract_int8:.2} and \
             {tract_f32:.2}: {:.1} times as fast, best against best",
            path.display(),
            tract_int8.min(tract_f32) / own_int8.min(own_f32)
        );
    }
    Ok(())
}

/// Each way's best time in ms. They take turns, so that other work on the machine slows all alike.
fn race<const N: usize>(ways: [Way; N]) -> TractResult<[f64; N]> {
    let (mut best, expected) = ([f64::INFINITY; N], ways[0]()?);
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for at in (0..N).cycle().take(N * ROUNDS) {
        let start = Instant::now();
        let found = ways[at]()?;
        best[at] = best[at].min(1e3 * start.elapsed().as_secs_f64());
        let cosine = dot(&found, &expected) / (dot(&found, &found) * dot(&expected, &expected)).sqrt();
        if cosine.is_nan() || cosine < MIN_COSINE {
            return Err(TractError::msg(format!("way {at} gives another embedding, with a cosine of {cosine}")));
        }
    }
    Ok(best)
}

/// A graph that the trainer wrote, with float convolutions in place of the integer ones.
fn in_floats(mut graph: GraphProto) -> TractResult<GraphProto> {
    let provider = tract_onnx::onnx().provider;
    let stored: HashMap<_, _> = graph.initializer.iter().map(|tensor| (tensor.name.clone(), tensor.clone())).collect();
    let read = |name: &String| -> TractResult<Vec<f32>> {
        let tensor = load_tensor(&*provider, &stored[name], None)?;
        Ok(tensor.cast_to::<f32>()?.to_plain_array_view::<f32>()?.iter().copied().collect())
    };
    let step = |operator: &str, input: &[&String], output: &String| NodeProto {
        op_type: operator.to_owned(),
        input: input.iter().copied().cloned().collect(),
        output: vec![output.clone()],
        ..NodeProto::default()
    };
    for node in std::mem::take(&mut graph.node) {
        let output = &node.output[0];
        match (node.op_type.as_str(), &node.input[..]) {
            ("QLinearConv", [source, _, zero_point, weights, scale, _, _, _, bias]) => {
                let mut scaled = |name: &String, factor: f32| -> TractResult<String> {
                    let (dims, float_data) =
                        (stored[name].dims.clone(), read(name)?.iter().map(|v| v * factor).collect());
                    let (name, data_type) = (format!("{output}/{name}"), DataType::Float as i32);
                    graph.initializer.push(TensorProto {
                        name: name.clone(),
                        dims,
                        data_type,
                        float_data,
                        ..Default::default()
                    });
                    Ok(name)
                };
                let (mut source, scale, sum) = (source.clone(), read(scale)?[0], format!("{output}/sum"));
                if read(zero_point)? != [0.0] {
                    let centred = format!("{output}/centred");
                    graph.node.push(step("Sub", &[&source, &scaled(zero_point, 1.0)?], &centred));
                    source = centred;
                }
                let conv = step("Conv", &[&source, &scaled(weights, scale)?, &scaled(bias, scale)?], &sum);
                graph
                    .node
                    .extend([NodeProto { attribute: node.attribute.clone(), ..conv }, step("Relu", &[&sum], output)]);
            }
            ("DequantizeLinear", [source, ..]) => graph.node.push(step("Identity", &[source], output)),
            _ => graph.node.push(node),
        }
    }
    for kind in graph.input.iter_mut().filter_map(|input| input.r#type.as_mut()?.value.as_mut()) {
        let type_proto::Value::TensorType(tensor) = kind;
        tensor.elem_type = DataType::Float as i32;
    }
    Ok(graph)
}
