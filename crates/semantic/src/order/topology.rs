//! Cycles and layers of a directed graph, without recursion.

use iamgate_model::ResourceId;

/// For each resource, those that it points at.
pub struct Topology(Vec<Vec<ResourceId>>);

impl Topology {
    pub fn new(size: usize, edges: impl IntoIterator<Item = (ResourceId, ResourceId)>) -> Self {
        let mut targets = vec![Vec::new(); size];
        edges.into_iter().for_each(|(from, to)| targets[from.index()].push(to));
        Self(targets)
    }

    pub fn targets(&self, from: ResourceId) -> &[ResourceId] {
        &self.0[from.index()]
    }

    /// Calls `visit` with each strongly connected component, after all those that it points at.
    /// This is Tarjan's algorithm.
    pub fn components(&self, mut visit: impl FnMut(&[ResourceId])) {
        const DONE: usize = usize::MAX;
        let mut low = vec![0; self.0.len()];
        let (mut stack, mut calls) = (Vec::new(), Vec::new());
        for root in (0..self.0.len() as u32).map(ResourceId) {
            if low[root.index()] == 0 {
                calls.push((root, 0, stack.len()));
            }
            while let Some((node, next, base)) = calls.pop() {
                let targets = self.targets(node);
                if next == 0 {
                    stack.push(node);
                    low[node.index()] = stack.len();
                } else {
                    low[node.index()] = low[node.index()].min(low[targets[next - 1].index()]);
                }
                if let Some(&target) = targets.get(next) {
                    calls.push((node, next + 1, base));
                    calls.extend((low[target.index()] == 0).then_some((target, 0, stack.len())));
                } else if low[node.index()] == base + 1 {
                    visit(&stack[base..]);
                    stack.drain(base..).for_each(|member| low[member.index()] = DONE);
                }
            }
        }
    }

    /// One shortest cycle through the first resource of each component that has any.
    pub fn cycles(&self) -> Vec<Vec<ResourceId>> {
        let mut cycles = Vec::new();
        self.components(|members| {
            if members.len() > 1 || self.targets(members[0]).contains(&members[0]) {
                cycles.extend(self.cycle_in(members));
            }
        });
        cycles
    }

    fn cycle_in(&self, members: &[ResourceId]) -> Option<Vec<ResourceId>> {
        let start = *members.iter().min()?;
        let mut reached_from: rustc_hash::FxHashMap<_, Option<ResourceId>> =
            members.iter().map(|&id| (id, None)).collect();
        let mut queue = std::collections::VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for &target in self.targets(node) {
                if target == start {
                    let mut cycle: Vec<_> =
                        std::iter::successors(Some(node), |id| reached_from[id]).collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if let Some(slot @ None) = reached_from.get_mut(&target) {
                    *slot = Some(node);
                    queue.push_back(target);
                }
            }
        }
        None
    }

    /// The length of the longest path from each resource. The members of a cycle share a layer.
    pub fn layers(&self) -> Vec<u32> {
        let mut layers: Vec<Option<u32>> = vec![None; self.0.len()];
        self.components(|members| {
            let below =
                members.iter().flat_map(|&member| self.targets(member)).filter_map(|to| layers[to.index()]);
            let layer = below.max().map_or(0, |highest| highest + 1);
            members.iter().for_each(|member| layers[member.index()] = Some(layer));
        });
        layers.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn topology(size: usize, edges: impl IntoIterator<Item = (u32, u32)>) -> Topology {
        Topology::new(size, edges.into_iter().map(|(from, to)| (ResourceId(from), ResourceId(to))))
    }

    #[test]
    fn finds_each_cycle_once_and_layers_the_rest() {
        let graph = topology(6, [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4), (5, 5)]);
        assert_eq!(graph.cycles(), [vec![ResourceId(1), ResourceId(2), ResourceId(3)], vec![ResourceId(5)]]);
        assert_eq!(graph.layers(), [2, 1, 1, 1, 0, 0]);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        assert_eq!(topology(200_001, (0..200_000).map(|at| (at, at + 1))).layers()[0], 200_000);
    }
}
