//! Holds a case's texts as passages, and reduces them to what a prompt can hold. Mirrors `Passages.sol` and `Lines.sol`.

use std::collections::VecDeque;

use crate::judging::{allowlist, escape};

const MAX_PASSAGE_BYTES: usize = 240;
/// A passage's number, the marks of its cuts, and its line break.
const PASSAGE_OVERHEAD: usize = 16;
const MIN_PASSAGE_SIZE: usize = 100;
const REDUCTION_FACTOR: usize = 4;
const MAX_HOST_BYTES: usize = 60;
const SECTION_COUNT: usize = 6;
/// The weight of each [`Section`], then that of the cited entries.
const WEIGHTS: [usize; SECTION_COUNT + 1] = [5, 1, 2, 2, 1, 1, 6];
/// The mark of a cut, and the line break.
const CUT_OVERHEAD: usize = 6;
const MIN_CITED_TEXT_BYTES: usize = 40;

/// A part of the record with its own share of a panel's prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Section {
    Framework,
    Research,
    EvidenceFor,
    EvidenceAgainst,
    ArgumentsFor,
    ArgumentsAgainst,
}

/// What a quote from a line can support.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Nothing.
    Argument,
    /// Any ruling.
    Evidence,
    /// Only the result that the market is invalid.
    Context,
}

/// One line of the record in a prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordLine {
    /// `id | kind | origin | `.
    pub label: String,
    /// The verbatim text.
    pub text: String,
    /// What a quote from it can support.
    pub kind: LineKind,
    /// Whether the start of the original text is missing.
    pub is_start_cut: bool,
    /// Whether its end is missing.
    pub is_end_cut: bool,
}

/// The size limits of a record, in bytes after escaping.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RecordLimits {
    pub panel: usize,
    pub extraction: usize,
    /// The size of the cited entries before any is shortened.
    pub cited: usize,
}

/// A range of a document's text.
#[derive(Clone, Copy, Debug)]
struct Passage {
    document: usize,
    start: usize,
    end: usize,
    /// An upper bound of the bytes that it takes in a prompt.
    size: usize,
}

#[derive(Debug, Default)]
struct Queue {
    passages: VecDeque<Passage>,
    /// How many passages at the head belong to the current pass.
    pass_count: usize,
    pass_size: usize,
    share: usize,
}

/// The input of one extraction, and the maximum size of its output.
#[derive(Debug)]
struct Chunk {
    section: usize,
    passages: Vec<Passage>,
    limit: usize,
}

/// The texts of one case.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub limits: RecordLimits,
    documents: Vec<RecordLine>,
    queues: [Queue; SECTION_COUNT],
    chunks: Vec<Chunk>,
    applied_count: usize,
}

impl RecordLine {
    /// A whole text, with the label `id | kind | origin | `.
    pub(super) fn new(id: &str, kind: LineKind, origin: &str, text: &str) -> Self {
        let name = ["argument", "evidence", "context"][kind as usize];
        Self {
            label: format!("{id} | {name} | {origin} | "),
            text: text.to_owned(),
            kind,
            is_start_cut: false,
            is_end_cut: false,
        }
    }

    /// Renders the line for a chat message.
    pub(super) fn render(&self) -> String {
        let (start, end) = (if self.is_start_cut { "... " } else { "" }, if self.is_end_cut { " ..." } else { "" });
        [&self.label, start, &escape::escape_chat(&self.text), end, "\\n"].concat()
    }

    /// Returns the longest passage from `start` that takes at most `max_bytes` after escaping. It ends with the text,
    /// else with a sentence, else with a word, else with a character.
    fn cut_passage(&self, document: usize, start: usize, max_bytes: usize) -> Passage {
        let bytes = self.text.as_bytes();
        let mut size = 0;
        let fits = |byte: &&u8| {
            size += if byte.is_ascii() { escape::measure_chat(char::from(**byte).encode_utf8(&mut [0; 4])) } else { 1 };
            size <= max_bytes
        };
        let mut end = start + bytes[start..].iter().take_while(fits).count();
        if end != bytes.len() {
            let word_ends = || (start + (end - start) / 4 + 1..=end).rev().filter(|index| bytes[index - 1] == b' ');
            let sentence_end = word_ends().find(|index| *index >= 2 && b".!?".contains(&bytes[index - 2]));
            end = sentence_end.or_else(|| word_ends().next()).unwrap_or_else(|| self.text.floor_char_boundary(end));
        }
        let size = escape::measure_chat(&self.text[start..end]) + self.label.len() + PASSAGE_OVERHEAD;
        Passage { document, start, end, size: size.max(MIN_PASSAGE_SIZE) }
    }
}

impl Queue {
    fn measure(&self) -> usize {
        self.passages.iter().map(|passage| passage.size).sum()
    }
}

impl Record {
    /// Splits `line` into passages, and appends them to `section`.
    pub fn add_document(&mut self, section: Section, line: RecordLine) {
        let line = RecordLine { text: escape::to_single_line(&line.text), ..line };
        let mut start = 0;
        while start < line.text.len() {
            let passage = line.cut_passage(self.documents.len(), start, MAX_PASSAGE_BYTES);
            self.queues[section as usize].passages.push_back(passage);
            start = passage.end;
        }
        self.documents.push(line);
    }

    /// Plans extractions up to the one at `index`. False if the record does not lead to that one now.
    pub fn plan_extraction(&mut self, index: usize) -> bool {
        while self.chunks.len() <= index {
            if !self.take_chunk() && !(self.start_pass() && self.take_chunk()) {
                return false;
            }
        }
        true
    }

    /// Whether every extraction has ended, and every section fits its share.
    pub fn is_reduced(&self) -> bool {
        let is_within_share = |(queue, share): (&Queue, usize)| queue.pass_count == 0 && queue.measure() <= share;
        self.applied_count == self.chunks.len() && self.queues.iter().zip(self.compute_shares()).all(is_within_share)
    }

    /// Keeps the passages of extraction `index` that fit its limit: first those numbered in `ranking`, then the others.
    pub fn apply_ranking(&mut self, index: usize, ranking: &[u8]) {
        let Chunk { section, ref passages, mut limit } = self.chunks[index];
        let mut kept: Vec<Option<Passage>> = vec![None; passages.len()];
        let ranked = ranking.iter().filter_map(|number| usize::from(*number).checked_sub(1));
        for position in ranked.chain(0..passages.len()) {
            let Some(mut passage) = passages.get(position).copied().filter(|_| kept[position].is_none()) else {
                continue;
            };
            let document = &self.documents[passage.document];
            let overhead = document.label.len() + PASSAGE_OVERHEAD;
            if passage.size > limit && limit >= MIN_PASSAGE_SIZE.max(overhead + 8) && kept.iter().all(Option::is_none) {
                passage = document.cut_passage(passage.document, passage.start, limit - overhead);
            }
            if passage.size <= limit {
                (limit, kept[position]) = (limit - passage.size, Some(passage));
            }
        }
        self.queues[section].passages.extend(kept.into_iter().flatten());
        self.applied_count += 1;
    }

    /// Returns the input of extraction `index`, one passage a line.
    pub fn list_extraction_lines(&self, index: usize) -> Vec<RecordLine> {
        self.chunks[index].passages.iter().map(|passage| self.read_line(passage)).collect()
    }

    /// Returns the framework's lines, and then the `cited` entries followed by the lines of the other sections.
    pub fn list_panel_lines(&self, mut cited: Vec<RecordLine>) -> (Vec<RecordLine>, Vec<RecordLine>) {
        let join = |queue: &Queue| {
            let passages: Vec<_> = queue.passages.iter().copied().collect();
            let runs =
                passages.chunk_by(|earlier, later| (earlier.document, earlier.end) == (later.document, later.start));
            runs.map(|run| self.read_line(&Passage { start: run[0].start, ..run[run.len() - 1] })).collect::<Vec<_>>()
        };
        shorten_lines(&mut cited, self.limits.panel.saturating_sub(self.queues.iter().map(Queue::measure).sum()));
        cited.extend(self.queues[1..].iter().flat_map(join));
        (join(&self.queues[0]), cited)
    }

    fn read_line(&self, &Passage { document, start, end, .. }: &Passage) -> RecordLine {
        let RecordLine { label, text, kind, .. } = &self.documents[document];
        let (is_start_cut, is_end_cut) = (start != 0, end != text.len());
        RecordLine { label: label.clone(), text: text[start..end].to_owned(), kind: *kind, is_start_cut, is_end_cut }
    }

    fn compute_shares(&self) -> Vec<usize> {
        let sizes: Vec<_> = self.queues.iter().map(Queue::measure).chain([self.limits.cited]).collect();
        allocate(&sizes, &WEIGHTS, self.limits.panel)
    }

    /// False while an extraction is running.
    fn start_pass(&mut self) -> bool {
        if self.applied_count != self.chunks.len() {
            return false;
        }
        let shares = self.compute_shares();
        for (queue, share) in self.queues.iter_mut().zip(shares).filter(|(queue, share)| queue.measure() > *share) {
            (queue.pass_count, queue.pass_size, queue.share) = (queue.passages.len(), queue.measure(), share);
        }
        true
    }

    fn take_chunk(&mut self) -> bool {
        let Some(section) = self.queues.iter().position(|queue| queue.pass_count != 0) else { return false };
        let (queue, capacity) = (&mut self.queues[section], self.limits.extraction);
        let (mut count, mut size) = (0, 0);
        while count < queue.pass_count && (count == 0 || size + queue.passages[count].size <= capacity) {
            (size, count) = (size + queue.passages[count].size, count + 1);
        }
        let floor = if size == queue.pass_size { 0 } else { capacity / REDUCTION_FACTOR };
        let limit = (queue.share * size / queue.pass_size).max(floor);
        queue.pass_count -= count;
        self.chunks.push(Chunk { section, passages: queue.passages.drain(..count).collect(), limit });
        true
    }
}

/// Returns the host of `url`. A long one keeps its end, which names its owner.
pub(super) fn format_host(url: &str) -> &str {
    let host = allowlist::get_host(url);
    &host[host.ceil_char_boundary(host.len().saturating_sub(MAX_HOST_BYTES))..]
}

/// Cuts the longest of `lines` to one size, so that all of them fit `limit`.
fn shorten_lines(lines: &mut [RecordLine], limit: usize) {
    let sizes: Vec<_> = lines.iter().map(|line| line.render().len()).collect();
    let shares = allocate(&sizes, &vec![1; lines.len()], limit);
    for ((line, size), share) in lines.iter_mut().zip(sizes).zip(shares) {
        if size == share {
            continue;
        }
        if share < line.label.len() + CUT_OVERHEAD + MIN_CITED_TEXT_BYTES {
            line.label.truncate(line.label.find('|').map_or(0, |index| index + 2));
        }
        let text = escape::truncate_text(&line.text, share.saturating_sub(line.label.len() + CUT_OVERHEAD));
        (line.is_end_cut, line.text) = (text.len() != line.text.len(), text);
    }
}

/// Divides `total` in proportion to `weights`. An item that needs less than its share leaves the rest to the others.
fn allocate(sizes: &[usize], weights: &[usize], mut total: usize) -> Vec<usize> {
    let (mut shares, mut weight_sum) = (vec![0; sizes.len()], weights.iter().sum::<usize>());
    let mut open: Vec<_> = (0..sizes.len()).collect();
    loop {
        let open_count = open.len();
        open.retain(|&index| {
            let share = total * weights[index] / weight_sum;
            shares[index] = share.min(sizes[index]);
            if sizes[index] <= share {
                (total, weight_sum) = (total - sizes[index], weight_sum - weights[index]);
            }
            sizes[index] > share
        });
        if open.len() == open_count {
            return shares;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DECISIVE: &str = "Yamal created 88 chances.";

    /// Runs every extraction, with a model that ranks the decisive passage first. Returns the texts that it read.
    fn reduce(record: &mut Record) -> String {
        let (mut read, mut index) = (String::new(), 0);
        while record.plan_extraction(index) {
            let lines = record.list_extraction_lines(index);
            assert!(
                lines.iter().map(|line| line.render().len() + "80 | ".len()).sum::<usize>() <= record.limits.extraction
            );
            read.extend(lines.iter().map(|line| line.text.as_str()));
            let position = lines.iter().position(|line| line.text.contains(DECISIVE));
            record.apply_ranking(index, &Vec::from_iter(position.map(|position| position as u8 + 1)));
            index += 1;
        }
        read
    }

    #[test]
    fn a_flood_is_read_whole_and_cannot_displace_a_ranked_passage() {
        for (panel, extraction) in [(1_800, 2_100), (3_600, 3_900), (6_500, 6_800), (20_000, 8_000)] {
            for honest_index in [0, 17, 39] {
                let mut record =
                    Record { limits: RecordLimits { panel, extraction, cited: 2_400 }, ..Record::default() };
                let create_text = |index: usize| match index == honest_index {
                    true => DECISIVE.to_owned(),
                    false => format!("Filler <{index}> says nothing at all. ").repeat(50 + index).trim().to_owned(),
                };
                for index in 0..40 {
                    let line = RecordLine::new(
                        &format!("x{index}.1"),
                        LineKind::Evidence,
                        "for 0, a.example",
                        &create_text(index),
                    );
                    record.add_document(Section::EvidenceAgainst, line);
                }
                let read = reduce(&mut record);
                assert!(record.is_reduced() && (0..40).all(|index| read.contains(&create_text(index))));
                let (_, lines) = record.list_panel_lines(Vec::new());
                assert!(lines.iter().any(|line| line.text == DECISIVE), "{panel} {honest_index}");
                assert!(lines.iter().map(|line| line.render().len()).sum::<usize>() <= panel);
            }
        }
    }

    #[test]
    fn a_record_that_fits_reaches_the_panel_whole_and_needs_no_extraction() {
        let mut record =
            Record { limits: RecordLimits { panel: 6_000, extraction: 6_000, cited: 0 }, ..Record::default() };
        let line = RecordLine::new("s1", LineKind::Argument, "for 0", &"語".repeat(1_300));
        record.add_document(Section::ArgumentsAgainst, line.clone());
        assert_eq!(reduce(&mut record), "");
        assert_eq!(record.list_panel_lines(Vec::new()).1, [line]);
    }

    #[test]
    fn every_cited_entry_keeps_its_id_within_the_limit() {
        for limit in [600, 1_500, 3_000, 20_000] {
            let create_line = |number| {
                RecordLine::new(
                    &format!("e{number}"),
                    LineKind::Evidence,
                    "cited, tier 1, a.example",
                    &"word ".repeat(number),
                )
            };
            let mut lines: Vec<_> = (1..=32).map(create_line).collect();
            shorten_lines(&mut lines, limit);
            assert!(lines.iter().map(|line| line.render().len()).sum::<usize>() <= limit);
            assert!(
                (1..=32)
                    .zip(&lines)
                    .all(|(number, line)| line.render().starts_with(&format!("e{number} | ")) && !line.text.is_empty())
            );
        }
    }
}
