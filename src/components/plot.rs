/// An SVG path for a 1,000 by 1,000 view box, through `points` between 0 and 1 with y upwards, extended to the right
/// edge. If `is_stepped`, each value is held until the next point.
pub fn build_line_path(points: Vec<(f64, f64)>, is_stepped: bool) -> String {
    let mut path = String::new();
    for (x, y) in points {
        let (x, y) = ((x * 1000.0) as u32, ((1.0 - y) * 1000.0) as u32);
        path += &match (path.is_empty(), is_stepped) {
            (true, _) => format!("M{x} {y}"),
            (false, true) => format!("H{x}V{y}"),
            (false, false) => format!("L{x} {y}"),
        };
    }
    path + "H1000"
}
