// Which key comes first differs from run to run.
// incomplete: order
fn main() {
    let set = std::collections::HashSet::from([1, 2]);
    println!("{}", set.iter().next().is_some());
}
