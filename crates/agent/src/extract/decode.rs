//! Content encodings and character encodings.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use super::{ExtractError, MAX_BODY_BYTES};
use crate::text::truncate;

/// Reverses each coding that `content_encoding` lists.
pub fn decompress(mut body: Vec<u8>, content_encoding: &str) -> Result<Vec<u8>, ExtractError> {
    for coding in content_encoding.to_ascii_lowercase().rsplit(',').map(str::trim) {
        let mut input = body.as_slice();
        let mut output = Vec::new();
        let result = match coding {
            "gzip" | "x-gzip" => append_limited(MultiGzDecoder::new(input), &mut output),
            // Servers send this coding both with and without the zlib header.
            "deflate" if has_zlib_header(input) => append_limited(ZlibDecoder::new(input), &mut output),
            "deflate" => append_limited(DeflateDecoder::new(input), &mut output),
            "br" => append_limited(brotli_decompressor::Decompressor::new(input, 4_096), &mut output),
            "zstd" => append_zstd_frames(&mut input, &mut output),
            // Browsers ignore the charsets that misconfigured servers put in this header.
            _ if matches!(coding, "" | "identity" | "none") || Encoding::for_label(coding.as_bytes()).is_some() => {
                continue;
            }
            _ => Err(io::Error::other(format!("unsupported Content-Encoding {:?}", truncate(coding, 40)))),
        };
        result.map_err(|error| ExtractError::Decompression(error.to_string()))?;
        if output.len() > MAX_BODY_BYTES {
            return Err(ExtractError::TooLarge(MAX_BODY_BYTES));
        }
        body = output;
    }
    Ok(body)
}

/// Stops when `output` is one byte over the limit.
fn append_limited(decoder: impl Read, output: &mut Vec<u8>) -> io::Result<()> {
    decoder.take((MAX_BODY_BYTES + 1 - output.len()) as u64).read_to_end(output).map(drop)
}

fn append_zstd_frames(input: &mut &[u8], output: &mut Vec<u8>) -> io::Result<()> {
    while !input.is_empty() && output.len() <= MAX_BODY_BYTES {
        append_limited(StreamingDecoder::new(&mut *input).map_err(io::Error::other)?, output)?;
    }
    Ok(())
}

fn has_zlib_header(data: &[u8]) -> bool {
    matches!(*data, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

/// Decodes `body` as a browser does: by its BOM, or else by `charset`, or else by its byte statistics.
pub fn decode_text(body: &[u8], charset: Option<&str>) -> String {
    let encoding = charset.and_then(|label| Encoding::for_label(label.as_bytes())).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
        detector.feed(body, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    encoding.decode(body).0.into_owned()
}
