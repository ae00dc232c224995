//! Which variable to decide next: the one that was most often in recent conflicts.

const DECAY: f64 = 0.93;
const RESCALE_ABOVE: f64 = 1e100;
const ABSENT: u32 = u32::MAX;

/// A binary heap of variables by activity.
pub struct Order {
    activity: Vec<f64>,
    increment: f64,
    heap: Vec<u32>,
    place: Vec<u32>,
}

impl Order {
    pub fn new(variables: usize) -> Self {
        let (activity, place) = (vec![0.0; variables], vec![ABSENT; variables]);
        Order { activity, increment: 1.0, heap: Vec::new(), place }
    }

    pub fn insert(&mut self, variable: usize) {
        if self.place[variable] == ABSENT {
            self.heap.push(variable as u32);
            self.raise(self.heap.len() - 1);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let (first, last) = (*self.heap.first()?, self.heap.pop()?);
        self.place[first as usize] = ABSENT;
        if first != last {
            self.sink(last);
        }
        Some(first as usize)
    }

    pub fn bump(&mut self, variable: usize) {
        self.activity[variable] += self.increment;
        if self.place[variable] != ABSENT {
            self.raise(self.place[variable] as usize);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > RESCALE_ABOVE {
            self.increment /= RESCALE_ABOVE;
            self.activity.iter_mut().for_each(|activity| *activity /= RESCALE_ABOVE);
        }
    }

    fn precedes(&self, a: u32, b: u32) -> bool {
        self.activity[a as usize] > self.activity[b as usize]
    }

    fn put(&mut self, at: usize, variable: u32) {
        self.heap[at] = variable;
        self.place[variable as usize] = at as u32;
    }

    fn raise(&mut self, mut at: usize) {
        let variable = self.heap[at];
        while at > 0 && self.precedes(variable, self.heap[(at - 1) / 2]) {
            self.put(at, self.heap[(at - 1) / 2]);
            at = (at - 1) / 2;
        }
        self.put(at, variable);
    }

    /// Puts a variable at the top, and lets it sink.
    fn sink(&mut self, variable: u32) {
        let mut at = 0;
        while let Some(&left) = self.heap.get(2 * at + 1) {
            let right = self.heap.get(2 * at + 2).filter(|right| self.precedes(**right, left));
            let child = 2 * at + 1 + usize::from(right.is_some());
            if !self.precedes(self.heap[child], variable) {
                break;
            }
            self.put(at, self.heap[child]);
            at = child;
        }
        self.put(at, variable);
    }
}
