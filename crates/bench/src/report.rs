//! The results, as tables in Markdown.

use crate::costs::Cost;
use crate::growth::Growth;
use crate::objects::Size;
use crate::rows::Row;
use crate::{Result, chart};
use serde::Serialize;
use std::{fmt, fs};

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
const FAMILIES: [&str; 4] = ["ciphers", "fields", "curves", "bignums"];
/// Rows with these in their names repeat work that another row has, or have a slower peer.
const ASIDES: [&str; 5] = ["example/", "/fiat", "montgomery_", "mod_exp/1024", "-public-key"];

#[derive(Default, Serialize)]
pub struct Report {
    pub cpu: String,
    pub rows: Vec<Row>,
    pub sizes: Vec<Size>,
    pub tool: Vec<Cost>,
    pub growth: Vec<Growth>,
}

impl Row {
    /// The table that it goes in.
    fn section(&self) -> &str {
        if self.name.starts_with("example/") { "examples" } else { &self.family }
    }

    fn counts(&self) -> bool {
        !ASIDES.iter().any(|part| self.name.contains(part))
    }

    /// The time with no `#[wipe]`, where that is a part worth showing.
    pub fn shown_unwiped_ns(&self) -> Option<f64> {
        self.unwiped_ns.filter(|_| self.family == "ciphers" && self.bytes <= 64)
    }
}

impl Report {
    pub fn new() -> Self {
        let known = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let entry = |name: &str| {
            let mut entries = known.lines().filter_map(|line| line.split_once(':'));
            entries.find(|(own, _)| own.trim() == name).map_or("?", |(_, value)| value.trim())
        };
        // Virtual machines often give a vague brand, so the family and model go with it.
        let [brand, family, model] = ["model name", "cpu family", "model"].map(entry);
        let cpu = format!("{brand} (family {family}, model {model})");
        Report { cpu, ..Report::default() }
    }

    fn rows_in(&self, section: &str) -> Vec<&Row> {
        self.rows.iter().filter(|row| row.section() == section).collect()
    }

    /// Each table that has rows, with the name that marks its place in the page.
    fn sections(&self) -> Vec<(&str, String)> {
        let size = |Size { name, cpu, code_bytes, stack_bytes }: &Size| {
            format!("`{name}` | {cpu} | {code_bytes} | {stack_bytes}")
        };
        let cost = |x: &Cost| {
            let Cost { name, build_s, peak_mib, rebuild_s, verify_s, object_bytes, .. } = x;
            format!(
                "`{name}` | {build_s:.1} | {peak_mib} | {rebuild_s:.1} | {verify_s:.1} | {object_bytes}"
            )
        };
        let growth = self.growth.iter().map(|Growth { program, once_s, ten_times_s }| {
            format!("{program} | {once_s:.2} | {ten_times_s:.2} | {:.1}", ten_times_s / once_s)
        });
        let sizes = self.sizes.iter().filter(|size| size.name.starts_with("cycloid_")).map(size);
        let costs =
            "Source | `build`, s | Peak memory, MiB | Again, s | `verify`, s | Object, bytes";
        let families = FAMILIES.map(|family| (family, times(&self.rows_in(family))));
        let mut sections = Vec::from_iter(families.into_iter().chain([
            ("examples", times(&self.rows_in("examples"))),
            ("means", self.means()),
            ("sizes", table("Export | Variant | Code, bytes | Stack, bytes", sizes)),
            ("tool", table(costs, self.tool.iter().map(cost))),
            ("growth", table("Program | Once, s | Ten times, s | Ratio", growth)),
        ]));
        sections.retain(|(_, text)| !text.is_empty());
        sections
    }

    /// Of each family that has rows, and of those families, each weighing the same.
    fn means(&self) -> String {
        let of_family = |family| {
            let rows = Vec::from_iter(self.rows_in(family).into_iter().filter(|row| row.counts()));
            let worst = *rows.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio))?;
            Some((family, rows.len(), geometric_mean(rows.iter().map(|row| row.ratio)), worst))
        };
        let families = Vec::from_iter(FAMILIES.into_iter().filter_map(of_family));
        let lines = families.iter().map(|(family, count, mean, Row { name, ratio, .. })| {
            format!("{family} | {count} | {mean:.3} | {ratio:.2}, {name}")
        });
        let all = geometric_mean(families.iter().map(|(_, _, mean, _)| *mean));
        let all = (families.len() > 1).then(|| format!("Each weighing the same | | {all:.3} |"));
        table("Family | Rows | Geometric mean | Greatest", lines.chain(all))
    }

    pub fn write_docs(&self) -> Result {
        let mut page = fs::read_to_string(PAGE)?;
        for (name, text) in self.sections() {
            replace_section(&mut page, name, &text);
        }
        if let rows @ [_, ..] = &self.rows_in("ciphers")[..] {
            fs::write(CHART, chart::svg(rows, &self.cpu))?;
        }
        Ok(fs::write(PAGE, page)?)
    }
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn times(rows: &[&Row]) -> String {
    let wipes = rows.iter().any(|row| row.shown_unwiped_ns().is_some());
    let line = |row: &&Row| {
        let Row { name, ns, peer, peer_ns, ratio, .. } = row;
        let wiping = match row.shown_unwiped_ns() {
            Some(bare) => format!(" | {:.1} | {:.2}", ns - bare, bare / peer_ns),
            None => if wipes { " | |" } else { "" }.into(),
        };
        format!("{name} | {ns:.1} | {peer_ns:.1} | {ratio:.2} | {peer}{wiping}")
    };
    let more = if wipes { " | Wiping, ns | Ratio without it" } else { "" };
    table(&format!("Row | Ours, ns | Peer, ns | Ratio | Peer{more}"), rows.iter().map(line))
}

/// Cells are parted by `|`. With no lines there is no table.
fn table(head: &str, lines: impl Iterator<Item = String>) -> String {
    let lines = Vec::from_iter([head.to_string()].into_iter().chain(lines));
    let cells = Vec::from_iter(lines.iter().map(|x| Vec::from_iter(x.split('|').map(str::trim))));
    let width = |column: usize| cells.iter().map(|line| line[column].len()).max().unwrap_or(0);
    let padded = |line: &[&str]| {
        let each = line.iter().enumerate().map(|(at, cell)| format!("| {cell:0$} ", width(at)));
        String::from_iter(each) + "|\n"
    };
    if cells.len() == 1 {
        return String::new();
    }
    let rule = padded(&vec![""; cells[0].len()]).replace(' ', "-");
    padded(&cells[0]) + &rule + &String::from_iter(cells[1..].iter().map(|line| padded(line)))
}

/// Replaces what lies between `<!-- NAME -->` and `<!-- end -->`, if the page has such a place.
fn replace_section(page: &mut String, name: &str, text: &str) {
    let opening = format!("<!-- {name} -->\n");
    let Some(start) = page.find(&opening).map(|at| at + opening.len()) else { return };
    if let Some(length) = page[start..].find("<!-- end -->") {
        page.replace_range(start..start + length, &format!("\n{text}\n"));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "CPU: {}. The peers do not use AVX-512.", self.cpu)?;
        self.sections().iter().try_for_each(|(_, text)| write!(f, "\n{text}"))
    }
}

#[test]
fn families_weigh_the_same_and_tables_go_in_their_places() {
    let row = |(name, family, ratio): (&str, &str, f64)| Row {
        name: name.into(),
        family: family.into(),
        bytes: 64,
        ns: 10.0 * ratio,
        unwiped_ns: (ratio > 1.0).then_some(15.0),
        peer: "them".into(),
        peer_ns: 10.0,
        ratio,
    };
    let rows = [
        ("a/64", "ciphers", 2.0),
        ("b/64", "ciphers", 0.125),
        ("example/a/64", "ciphers", 9.0),
        ("c", "curves", 8.0),
    ];
    let rows = rows.map(row).into();
    let report = Report { cpu: "it".into(), rows, ..Report::default() };
    let mut page =
        String::from("top\n<!-- ciphers -->\nold\n<!-- end -->\n<!-- means -->\n<!-- end -->\n");
    report.sections().iter().for_each(|(name, text)| replace_section(&mut page, name, text));
    let expected = "top\n<!-- ciphers -->

| Row  | Ours, ns | Peer, ns | Ratio | Peer | Wiping, ns | Ratio without it |
|------|----------|----------|-------|------|------------|------------------|
| a/64 | 20.0     | 10.0     | 2.00  | them | 5.0        | 1.50             |
| b/64 | 1.2      | 10.0     | 0.12  | them |            |                  |

<!-- end -->\n<!-- means -->

| Family                 | Rows | Geometric mean | Greatest   |
|------------------------|------|----------------|------------|
| ciphers                | 2    | 0.500          | 2.00, a/64 |
| curves                 | 1    | 8.000          | 8.00, c    |
| Each weighing the same |      | 2.000          |            |

<!-- end -->\n";
    assert_eq!(page, expected);
}
