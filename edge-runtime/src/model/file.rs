//! The model file: ONNX, with three entries in `metadata_props`.
//!
//! | key | value |
//! |---|---|
//! | `twinsight.version` | the format version: `2`, or `1` for a file without [`Limits`](super::Limits) |
//! | `twinsight.metadata` | [`Metadata`] as JSON |
//! | `twinsight.sha256` | the file's last 64 bytes: the SHA-256, in hex, of all bytes before them |

use prost::Message;
use sha2::{Digest, Sha256};
use tract_onnx::pb::{ModelProto, StringStringEntryProto};

use super::Metadata;
use crate::base::{ModelFault, unreadable::MODEL_VERSION};

const VERSION_KEY: &str = "twinsight.version";
const METADATA_KEY: &str = "twinsight.metadata";
const CHECKSUM_KEY: &str = "twinsight.sha256";
const CHECKSUM_LENGTH: usize = 64;

/// Makes a model file from an encoded ONNX model of a tower.
pub fn seal(tower: &[u8], metadata: &Metadata) -> Vec<u8> {
    let json = serde_json::to_string(metadata).expect("metadata is plain data");
    seal_entries(tower, &MODEL_VERSION.to_string(), &json)
}

fn seal_entries(tower: &[u8], version: &str, json: &str) -> Vec<u8> {
    let entry = |(key, value): (&str, &str)| StringStringEntryProto { key: key.to_owned(), value: value.to_owned() };
    let blank = "0".repeat(CHECKSUM_LENGTH);
    let metadata_props = [(VERSION_KEY, version), (METADATA_KEY, json), (CHECKSUM_KEY, &blank)].map(entry).to_vec();
    // Protobuf messages merge by concatenation, which puts the checksum last.
    let mut file = [tower, &ModelProto { metadata_props, ..ModelProto::default() }.encode_to_vec()].concat();
    file.truncate(file.len() - CHECKSUM_LENGTH);
    file.extend(checksum(&file).bytes());
    file
}

pub(super) struct Contents {
    pub onnx: ModelProto,
    pub metadata: Metadata,
    pub checksum: String,
}

pub(super) fn open(file: &[u8]) -> Result<Contents, ModelFault> {
    if file.is_empty() {
        return Err(ModelFault::Empty);
    }
    let onnx = ModelProto::decode(file).ok().filter(|onnx| onnx.graph.is_some()).ok_or(ModelFault::NotOnnx)?;
    let value = |key: &str| onnx.metadata_props.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
    let version = value(VERSION_KEY).ok_or(ModelFault::Foreign)?;
    if !version.parse().is_ok_and(|version| (1..=MODEL_VERSION).contains(&version)) {
        return Err(ModelFault::UnknownVersion(version.clone()));
    }
    let (body, stored) = file.split_at(file.len().saturating_sub(CHECKSUM_LENGTH));
    let checksum = checksum(body);
    if checksum.as_bytes() != stored {
        return Err(ModelFault::Checksum);
    }
    let json = value(METADATA_KEY).ok_or(ModelFault::Foreign)?;
    let metadata: Metadata = serde_json::from_str(json).map_err(|error| ModelFault::Metadata(error.to_string()))?;
    metadata.check().map_err(ModelFault::Metadata)?;
    Ok(Contents { onnx, metadata, checksum })
}

fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use tract_onnx::pb::GraphProto;

    use super::*;

    const JSON: &str = r#"{"input":{"size":32,"colour":"grey","normalisation":"bytes","locate":false,"rotations":1},
        "head":{"kind":"weighted-l1","weights":[1.0],"bias":2.0,"size_weight":0.0},"calibration":{
        "size_compared":{"slope":1.0,"intercept":0.0,"threshold":0.9,"margin":0.4},
        "size_ignored":{"slope":1.0,"intercept":0.0,"threshold":0.9,"margin":0.4}}}"#;

    fn tower() -> Vec<u8> {
        let graph = GraphProto { name: "tower".to_owned(), ..Default::default() };
        ModelProto { graph: Some(graph), ..Default::default() }.encode_to_vec()
    }

    fn fault(file: &[u8]) -> String {
        open(file).err().expect("the file is refused").to_string()
    }

    #[test]
    fn metadata_survives_sealing() {
        let metadata: Metadata = serde_json::from_str(JSON).unwrap();
        assert_eq!(open(&seal(&tower(), &metadata)).unwrap().metadata, metadata);
    }

    #[test]
    fn every_flipped_bit_and_every_cut_is_refused() {
        let file = seal_entries(&tower(), "1", JSON);
        for at in 0..file.len() {
            assert!(open(&file[..at]).is_err(), "cut at {at}");
            for bit in 0..8 {
                let mut damaged = file.clone();
                damaged[at] ^= 1 << bit;
                assert!(open(&damaged).is_err(), "bit {bit} of byte {at}");
            }
        }
    }

    #[test]
    fn each_refusal_gives_its_reason() {
        assert!(fault(&tower()).contains("without Twinsight's head"));
        assert!(fault(&seal_entries(&tower(), "3", "{}")).contains("version is 3"));
        assert!(fault(&seal_entries(&tower(), "1", &JSON.replace("weighted-l1", "magic"))).contains("magic"));
        assert!(fault(&seal_entries(&tower(), "1", &JSON.replace("32", "0"))).contains("input.size"));
        assert!(fault(&seal_entries(&tower(), "1", &JSON.replace("0.9", "0.0"))).contains("calibration"));
    }
}
