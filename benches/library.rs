//! The main steps as a Rust program calls them, with no files or processes between them.
//!
//! `cargo bench --bench library`

use std::time::Instant;

use tracemark::{Epsilon, Method, Result, Silent, Size, ask, learn, simulate_file};

/// Each with its constants, and a property of its learned model.
const MODELS: [(&str, &str, &str); 3] = [
    ("retry.pm", "", r#"P=? [ F "failed" ]"#),
    ("slot.nm", "r=3", r#"Pmax=? [ F<=5 "End" ]"#),
    ("cluster.sm", "N=16", r#"P=? [ F<=10 !"init" ]"#),
];
const SIZES: [u64; 3] = [10_000, 1_000_000, 10_000_000];
const ALERGIA: Method = Method::Alergia {
    epsilon: Epsilon::Fixed(0.05),
    aggregate: false,
};

/// Does some work three times, and prints the median of its milliseconds as a cell.
fn timed<T>(work: impl Fn() -> Result<T>) -> Result<T> {
    let once = || {
        let began = Instant::now();
        work().map(|result| (began.elapsed(), result))
    };
    let mut runs = [once()?, once()?, once()?];
    runs.sort_by_key(|run| run.0);
    let [_, (time, result), _] = runs;
    print!(" {:.1} |", time.as_secs_f64() * 1e3);
    Ok(result)
}

fn main() -> Result<()> {
    println!("| Model | Symbols | `simulate_file` | `learn`, ALERGIA | `learn` | `ask` |");
    println!("|---|---|---|---|---|---|");
    for (name, constants, property) in MODELS {
        let (path, constants) = (format!("prism-models/{name}"), constants.parse()?);
        for size in SIZES {
            print!("| {name} | {size} |");
            let traces = timed(|| simulate_file(&path, &constants, Size::Symbols(size), 1))?;
            timed(|| learn(&traces, &ALERGIA, &Silent))?;
            let model = timed(|| learn(&traces, &Method::default(), &Silent))?;
            timed(|| ask(&model, property))?;
            println!();
        }
    }
    Ok(())
}
