//! Seeded episodes. Each teaches some of a group's classes from a few pictures, and asks about those and some others.

use edge_runtime::{
    TrialLibrary, Verdict,
    model::{Features, Head, Scale, Size},
};
use rand::{SeedableRng, seq::index};
use rayon::prelude::*;

use super::{Episodes, Rate};
use crate::{Random, data::Group};

const MAX_DEFAULT_WAYS: usize = 20;
const QUERIES_PER_CLASS: usize = 2;

/// A picture: its group, its class there, and its place in that.
pub(crate) type Place = [usize; 3];

/// One question.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Trial {
    /// The logit against its own class; `None` for a stranger.
    pub own: Option<f32>,
    /// The two highest logits against other classes.
    pub others: [f32; 2],
    /// The logits against one view of its own class, if it has one, and one view of another class.
    pub pair: Option<[f32; 2]>,
    /// Whether a station names it. Only [`Trials::decide`] sets this.
    pub is_named: bool,
    /// Its weight. Each episode weighs the same, whatever its size.
    pub weight: f64,
    pub episode: usize,
    pub is_generated: bool,
    pub query: Place,
    /// The nearest view of its own class.
    pub own_view: Option<Place>,
    /// The nearest view of another class.
    pub rival_view: Place,
}

impl Trial {
    /// A tie counts as wrong.
    pub fn is_right(&self) -> bool {
        self.own.is_some_and(|own| own > self.others[0])
    }

    /// The two highest logits.
    pub fn leaders(&self) -> [f32; 2] {
        let own = self.own.unwrap_or(f32::NEG_INFINITY);
        [own.max(self.others[0]), own.min(self.others[0]).max(self.others[1])]
    }
}

pub(crate) struct Trials {
    pub familiar: Vec<Trial>,
    pub strangers: Vec<Trial>,
    /// The mean number of classes taught.
    pub ways: f64,
    pub shots: usize,
}

impl Trials {
    /// Ranks the classes for each question, which is all that can be done before a scale is fitted.
    /// Every group must suit the episodes.
    pub fn play(groups: &[Group<Features>], head: &Head, size: Size, episodes: &Episodes) -> Self {
        Self::play_with(groups, head, size, episodes, None)
    }

    /// Plays the same episodes, and has the station's recogniser decide each question.
    pub fn decide(groups: &[Group<Features>], head: &Head, size: Size, episodes: &Episodes, scale: Scale) -> Self {
        Self::play_with(groups, head, size, episodes, Some(scale))
    }

    fn play_with(
        groups: &[Group<Features>],
        head: &Head,
        size: Size,
        episodes: &Episodes,
        scale: Option<Scale>,
    ) -> Self {
        let play = |(episode, group)| play_episode(episode, groups, group, head, size, episodes, scale);
        let trials: Vec<_> = schedule(groups, episodes).into_par_iter().enumerate().map(play).collect();
        let (familiar, strangers) = trials.into_iter().flatten().partition(|trial| trial.own.is_some());
        Self { familiar, strangers, ways: mean_ways(groups, episodes), shots: episodes.shots }
    }

    /// How often the nearest class is the right one.
    pub fn accuracy(&self) -> Rate {
        Rate::of(&self.familiar, |trial| trial.is_right().into())
    }

    /// The chance that a taught part scores above a stranger, in percent. A tie counts half.
    pub fn auroc(&self) -> f64 {
        let mut strangers: Vec<(f32, f64)> =
            self.strangers.iter().map(|trial| (trial.others[0], trial.weight)).collect();
        strangers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = vec![0.0];
        strangers.iter().for_each(|(_, weight)| below.push(below[below.len() - 1] + weight));
        let wins = |trial: &Trial| {
            let [best, _] = trial.leaders();
            let (lower, not_higher) =
                (strangers.partition_point(|s| s.0 < best), strangers.partition_point(|s| s.0 <= best));
            trial.weight * (below[lower] + below[not_higher]) / 2.0
        };
        100.0 * self.familiar.iter().map(wins).sum::<f64>()
            / total_weight(&self.familiar)
            / total_weight(&self.strangers)
    }
}

/// Each episode's group. All generated groups together get the episodes of one real one.
fn schedule(groups: &[Group<Features>], episodes: &Episodes) -> Vec<usize> {
    let (generated, real): (Vec<_>, Vec<_>) = (0..groups.len()).partition(|&group| groups[group].is_generated);
    let sources: Vec<_> = real.chunks(1).chain([&generated[..]]).filter(|source| !source.is_empty()).collect();
    let group = |episode: usize| {
        let source = sources[episode % sources.len()];
        source[episode / sources.len() % source.len()]
    };
    (0..episodes.count).map(group).collect()
}

/// The number of classes that an episode teaches.
fn ways(group: &Group<Features>, episodes: &Episodes) -> usize {
    episodes.ways.unwrap_or((2 * group.classes.len() / 3).clamp(2, MAX_DEFAULT_WAYS))
}

fn mean_ways(groups: &[Group<Features>], episodes: &Episodes) -> f64 {
    let total: usize = schedule(groups, episodes).into_iter().map(|group| ways(&groups[group], episodes)).sum();
    total as f64 / episodes.count as f64
}

fn play_episode(
    episode: usize,
    groups: &[Group<Features>],
    group: usize,
    head: &Head,
    size: Size,
    episodes: &Episodes,
    scale: Option<Scale>,
) -> Vec<Trial> {
    let (classes, random) = (&groups[group].classes, &mut Random::seed_from_u64(episode as u64));
    let ways = ways(&groups[group], episodes);
    let chosen = index::sample(random, classes.len(), classes.len().min(ways + ways.div_ceil(2)));
    let draw = |class: usize| {
        let pictures = classes[class].len();
        let drawn = index::sample(random, pictures, pictures.min(episodes.shots + QUERIES_PER_CLASS));
        drawn.into_iter().map(|picture| [group, class, picture]).collect::<Vec<Place>>()
    };
    let drawn: Vec<Vec<Place>> = chosen.into_iter().map(draw).collect();
    let features = |[_, class, picture]: Place| &classes[class][picture];
    let views: Vec<Place> = drawn[..ways].iter().flat_map(|pictures| &pictures[..episodes.shots]).copied().collect();
    let numbered = (0..).zip(&views).map(|(id, &view)| (view[1] as i64, id, features(view)));
    let library = TrialLibrary::new(head, size, numbered);
    let mut trials = Vec::new();
    for (class, pictures) in drawn.iter().enumerate() {
        let (is_taught, queries) = (class < ways, &pictures[episodes.shots..]);
        for &query in queries {
            let upright = features(query).upright(head);
            let ranked = library.rank(&upright).into_iter().map(|(_, view, logit)| (logit, views[view as usize]));
            let (own, others): (Vec<_>, Vec<_>) = ranked.partition(|(_, view)| view[1] == query[1]);
            let own = own.first();
            let against = |class: usize| head.logit(&upright, features(drawn[class][0]), size);
            trials.push(Trial {
                own: own.map(|own| own.0),
                others: [others[0].0, others.get(1).map_or(f32::NEG_INFINITY, |second| second.0)],
                pair: is_taught.then(|| [class, (class + 1) % ways].map(against)),
                is_named: scale.is_some_and(|scale| library.decide(&upright, scale).verdict == Verdict::Known),
                weight: 1.0 / (if is_taught { ways } else { drawn.len() - ways } * queries.len()) as f64,
                episode,
                is_generated: groups[group].is_generated,
                query,
                own_view: own.map(|own| own.1),
                rival_view: others[0].1,
            });
        }
    }
    trials
}

pub(crate) fn total_weight(trials: &[Trial]) -> f64 {
    trials.iter().map(|trial| trial.weight).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nine classes of eight pictures, each at `place(class, picture)` on a line.
    fn play(place: impl Fn(f32, f32) -> f32, ways: Option<usize>, shots: usize) -> Trials {
        let class = |class: u8| {
            (0..8_u8).map(|picture| Features::new(vec![place(class.into(), picture.into())], 1.0)).collect()
        };
        let group = Group { name: String::new(), is_generated: false, classes: (0..9).map(class).collect() };
        let head = Head::WeightedL1 { weights: vec![1.0], bias: 0.0, size_weight: 0.0 };
        Trials::play(&[group], &head, Size::Compared, &Episodes { ways, shots, count: 600 })
    }

    #[test]
    fn a_perfect_tower_scores_full_marks() {
        let trials = play(|class, _| class, None, 1);
        assert_eq!([trials.accuracy().percent, trials.auroc(), trials.ways].map(f64::round), [100.0, 100.0, 6.0]);
    }

    #[test]
    fn a_collapsed_tower_gets_nothing_from_its_ties() {
        let trials = play(|_, _| 0.0, None, 1);
        assert_eq!([trials.accuracy().percent, trials.auroc()].map(f64::round), [0.0, 50.0]);
    }

    #[test]
    fn a_query_is_never_a_view_and_more_shots_cover_more_poses() {
        // Each class has two poses of four pictures. Only a view of the query's own pose is near it.
        let two_poses = |class: f32, picture: f32| class + 100.0 * (picture % 2.0);
        let (one, five) = (play(two_poses, Some(9), 1), play(two_poses, Some(9), 5));
        assert!(one.familiar.iter().chain(&five.familiar).all(|trial| Some(trial.query) != trial.own_view));
        assert!((one.accuracy().percent - 300.0 / 7.0).abs() < 2.0, "{:?}", one.accuracy());
        assert_eq!((five.accuracy().percent.round(), five.strangers.len(), five.ways), (100.0, 0, 9.0));
    }
}
