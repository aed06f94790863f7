//! Giving an HDR video, as phones make them, the colours that an ordinary camera would have seen.
//!
//! Its white is at 203 cd/m², as in ITU-R BT.2408. Many builds of ffmpeg lack `zscale`, so tables do the work.

/// Each transfer function by ffmpeg's name, with the light in cd/m² that ITU-R BT.2100 gives the signal `X`.
const TRANSFERS: [(&str, &str); 2] = [
    ("smpte2084", "10000*pow(max(pow(X,1/78.84375)-0.8359375,0)/(18.8515625-18.6875*pow(X,1/78.84375)),6.277395)"),
    ("arib-std-b67", "1000*pow(if(lt(X,0.5),X*X/3,(exp((X-0.55991073)/0.17883277)+0.28466892)/12),1.2)"),
];
const BT2020_TO_BT709: &str =
    "colorchannelmixer=1.6605:-0.5876:-0.0728:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1187:0";

/// The filters for a video that ffmpeg describes so, if it is HDR.
pub(super) fn filters(description: &str) -> Option<String> {
    let (_, light) = TRANSFERS.into_iter().find(|(name, _)| description.contains(name))?;
    let table = |curve: &str| {
        let level = format!("'maxval*min({},1)'", curve.replace('X', "(val/maxval)"));
        format!("lutrgb=r={level}:g={level}:b={level}")
    };
    let (linear, shown) = (table(&format!("{light}/203")), table("pow(X,1/2.4)"));
    Some(format!("scale=in_color_matrix=bt2020,format=rgb48le,{linear},{BT2020_TO_BT709},{shown}"))
}
