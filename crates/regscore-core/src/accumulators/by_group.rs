//! An accumulator for each group, held in small pages. There may be millions: a plain list would copy them
//! as it grew, and its one block could not reuse the memory that a scan has just freed.

const PAGE: usize = 256;

/// The groups of a page take no memory until one of them is written to.
#[derive(Clone, Debug, Default)]
pub struct ByGroup<A> {
    pub(crate) empty: A,
    len: usize,
    pages: Vec<Vec<A>>,
}

impl<A: Clone> ByGroup<A> {
    pub fn new(empty: A) -> Self {
        Self { empty, len: 0, pages: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn set_len(&mut self, len: usize) {
        self.len = len;
        self.pages.resize_with(len.div_ceil(PAGE), Vec::new);
        if let Some(last) = self.pages.last_mut() {
            last.truncate((len - 1) % PAGE + 1);
        }
    }

    pub(crate) fn push(&mut self, item: A) {
        let index = self.len;
        self.set_len(index + 1);
        self[index] = item;
    }

    pub fn iter(&self) -> impl Iterator<Item = &A> {
        (0..self.len).map(|index| &self[index])
    }

    #[cold]
    fn fill_page(&mut self, index: usize) {
        assert!(index < self.len, "there is no such group");
        let (page, items) = (&mut self.pages[index / PAGE], PAGE.min(self.len - index / PAGE * PAGE));
        page.reserve_exact(items.next_power_of_two() - page.len());
        page.resize(items, self.empty.clone());
    }
}

impl<A> std::ops::Index<usize> for ByGroup<A> {
    type Output = A;

    #[inline]
    fn index(&self, index: usize) -> &A {
        self.pages[index / PAGE].get(index % PAGE).unwrap_or(&self.empty)
    }
}

impl<A: Clone> std::ops::IndexMut<usize> for ByGroup<A> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut A {
        if self.pages[index / PAGE].len() <= index % PAGE {
            self.fill_page(index);
        }
        &mut self.pages[index / PAGE][index % PAGE]
    }
}

impl<A: Clone + PartialEq> PartialEq for ByGroup<A> {
    fn eq(&self, other: &Self) -> bool {
        self.empty == other.empty && self.iter().eq(other.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_as_a_plain_list() {
        let (mut random, mut paged, mut plain) = (fastrand::Rng::with_seed(1), ByGroup::new(7), Vec::new());
        for step in 0..2000 {
            if step % 50 == 0 {
                let len = [PAGE, random.usize(1..5 * PAGE)][random.usize(..2)];
                paged.set_len(len);
                plain.resize(len, 7);
            }
            let index = random.usize(..plain.len());
            paged[index] += step;
            plain[index] += step;
            assert!(paged.iter().eq(&plain));
        }
    }
}
