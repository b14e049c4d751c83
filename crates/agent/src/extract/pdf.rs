//! The text layer and the dates of a PDF.

use pdf_extract::{Document as Pdf, decode_text_string, extract_text_from_mem};

use super::{Document, ExtractError};
use crate::text::truncate;

const LIGATURES: [(char, &str); 5] = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl")];

pub fn extract_document(body: &[u8]) -> Result<Document, ExtractError> {
    let text = extract_text_from_mem(body);
    let text = text.map_err(|error| ExtractError::Pdf(truncate(&error.to_string(), 200).to_owned()))?;
    let text = LIGATURES.iter().fold(text, |text, (ligature, letters)| text.replace(*ligature, letters));
    Ok(Document { dates: read_dates(body).unwrap_or_default(), ..Document::from_text(&text) })
}

fn read_dates(body: &[u8]) -> Option<Vec<(String, String)>> {
    let pdf = Pdf::load_mem(body).ok()?;
    let info = pdf.get_dict_in_dict(&pdf.trailer, b"Info").ok()?;
    let read_date = |(key, name): (&str, &str)| {
        let value = decode_text_string(info.get_deref(key.as_bytes(), &pdf).ok()?).ok()?;
        // The format is D:YYYYMMDDHHmmSS, followed by a time zone.
        let digits = value.trim_start_matches("D:");
        Some((name.to_owned(), format!("{}-{}-{}", digits.get(..4)?, digits.get(4..6)?, digits.get(6..8)?)))
    };
    Some([("CreationDate", "created"), ("ModDate", "modified")].into_iter().filter_map(read_date).collect())
}
