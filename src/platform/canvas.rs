//! Bindings to the parts of the 2D canvas API that the app draws with.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type CanvasElement;
    #[wasm_bindgen(method, setter)]
    pub fn set_width(this: &CanvasElement, width: f64);
    #[wasm_bindgen(method, setter)]
    pub fn set_height(this: &CanvasElement, height: f64);
    #[wasm_bindgen(method, js_name = getContext)]
    pub fn get_context(this: &CanvasElement, kind: &str) -> Option<CanvasContext>;
    #[wasm_bindgen(method, catch, js_name = toDataURL)]
    pub fn to_data_url(this: &CanvasElement) -> Result<String, JsValue>;

    pub type CanvasContext;
    #[wasm_bindgen(method, setter)]
    pub fn set_font(this: &CanvasContext, font: &str);
    #[wasm_bindgen(method, setter = fillStyle)]
    pub fn set_fill_style(this: &CanvasContext, color: &str);
    #[wasm_bindgen(method, setter = strokeStyle)]
    pub fn set_stroke_style(this: &CanvasContext, color: &str);
    #[wasm_bindgen(method, setter = textAlign)]
    pub fn set_text_align(this: &CanvasContext, alignment: &str);
    #[wasm_bindgen(method, setter = lineWidth)]
    pub fn set_line_width(this: &CanvasContext, width: f64);
    #[wasm_bindgen(method, setter = lineJoin)]
    pub fn set_line_join(this: &CanvasContext, join: &str);
    #[wasm_bindgen(method, js_name = fillRect)]
    pub fn fill_rect(this: &CanvasContext, x: f64, y: f64, width: f64, height: f64);
    #[wasm_bindgen(method, js_name = fillText)]
    pub fn fill_text(this: &CanvasContext, text: &str, x: f64, y: f64);
    #[wasm_bindgen(method, js_name = measureText)]
    pub fn measure_text(this: &CanvasContext, text: &str) -> TextMetrics;
    #[wasm_bindgen(method, js_name = beginPath)]
    pub fn begin_path(this: &CanvasContext);
    #[wasm_bindgen(method, js_name = lineTo)]
    pub fn line_to(this: &CanvasContext, x: f64, y: f64);
    #[wasm_bindgen(method)]
    pub fn stroke(this: &CanvasContext);

    pub type TextMetrics;
    #[wasm_bindgen(method, getter)]
    pub fn width(this: &TextMetrics) -> f64;
}
