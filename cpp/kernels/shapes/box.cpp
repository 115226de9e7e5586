// Searches for the box of least volume: it tries an even spread of frames, and then turns the best
// of them by ever smaller steps. Each lane tries one frame. The order of the arithmetic is that of
// reference/shapes/box.py, so that both make the same choices.
#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

/// Frames in the first spread, and turns in each round after it.
constexpr int spread = 256, turns_per_round = 16;
/// How many of the best frames go on, and for how many rounds.
struct Stage {
  int kept, rounds;
};
constexpr Stage stages[] = {{8, 3}, {3, 6}, {1, 20}};
/// Turns are Gibbs vectors. Those up to tan(pi / 8) along each axis reach every box.
constexpr float widest_turn = 0.41421356f, first_step = 0.04f;
/// The multiples of these, modulo 1, fill a cube evenly.
constexpr double strides[] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
/// A box's own axes are always tried, both ways, since a thin box can turn about no other.
constexpr int axial_turns = 6;

using Turns = std::array<std::array<float, turns_per_round>, 3>;
template <class T>
using Frame = std::array<std::array<T, 3>, 3>;

/// The turns of each round, from -1 to 1 along each axis. The spread comes first.
constexpr auto all_turns = [] {
  constexpr int spread_rounds = spread / turns_per_round;
  constexpr int rounds = std::accumulate(std::begin(stages), std::end(stages), spread_rounds,
                                         [](int sum, Stage stage) { return sum + stage.rounds; });
  std::array<Turns, rounds> turns{};
  for (int round = 0, used = 0; round < rounds; ++round) {
    const int axial = round < spread_rounds ? 0 : axial_turns;
    for (int i = 0; i < axial; ++i) turns[round][i % 3][i] = i < 3 ? 1 : -1;
    for (int i = axial; i < turns_per_round; ++i, ++used) {
      for (int axis = 0; axis < 3; ++axis) {
        const double multiple = used * strides[axis] + 0.5;
        turns[round][axis][i] = static_cast<float>(2 * (multiple - static_cast<int>(multiple)) - 1);
      }
    }
  }
  return turns;
}();

/// A frame, whose rows are its axes, after the turn (a, b, c) about those axes.
template <class T>
LK_INLINE Frame<T> turned(const Frame<float>& frame, T a, T b, T c) {
  const T scale = 2.f / (1.f + a * a + b * b + c * c);
  const Frame<T> change{{{-(b * b + c * c), a * b - c, a * c + b},
                         {a * b + c, -(a * a + c * c), b * c - a},
                         {a * c - b, b * c + a, -(a * a + b * b)}}};
  Frame<T> result;
  unrolled<9>([&](auto n) LK_LAMBDA {
    const auto& row = change[n / 3];
    constexpr int j = n % 3;
    result[n / 3][j] = frame[n / 3][j] +
                       scale * (row[0] * frame[0][j] + row[1] * frame[1][j] + row[2] * frame[2][j]);
  });
  return result;
}

using Corners = std::vector<std::array<float, 3>>;

struct Candidate {
  Frame<float> frame;
  float step, volume;

  Frame<float> after(const Turns& turns, Index i) const {
    return turned(frame, step * turns[0][i], step * turns[1][i], step * turns[2][i]);
  }

  /// Writes the volume of the box after each turn.
  void try_turns(const Corners& corners, const Turns& turns, float* volumes) const {
    using Floats = Vec<float>;
    check_interrupt();
    for (Index i = 0; i < turns_per_round; i += lanes<float>) {
      const Frame<Floats> axes = turned(frame, step * load(&turns[0][i]), step * load(&turns[1][i]),
                                        step * load(&turns[2][i]));
      const Floats infinity(std::numeric_limits<float>::infinity());
      Floats low[] = {infinity, infinity, infinity}, high[] = {-infinity, -infinity, -infinity};
      for (const auto& corner : corners) {
        unrolled<3>([&](auto k) LK_LAMBDA {
          const Floats along =
              axes[k][0] * corner[0] + axes[k][1] * corner[1] + axes[k][2] * corner[2];
          low[k] = xsimd::min(low[k], along);
          high[k] = xsimd::max(high[k], along);
        });
      }
      store(volumes + i, (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2]));
    }
  }

  void improve(const Corners& corners, const Turns& turns) {
    float volumes[turns_per_round];
    try_turns(corners, turns, volumes);
    const float* const least = std::ranges::min_element(volumes);
    if (*least < volume) *this = {after(turns, least - volumes), step, *least};
    else step /= 2;
  }
};

/// The places of the `count` least volumes, least first, and among equals the earliest.
std::vector<Index> least_of(std::span<const float> volumes, std::size_t count) {
  std::vector<Index> places;
  places.reserve(count + 1);
  for (Index i = 0; i < std::ssize(volumes); ++i) {
    auto place = places.end();
    while (place != places.begin() && volumes[i] < volumes[place[-1]]) --place;
    if (place == places.begin() + count) continue;
    places.insert(place, i);
    if (places.size() > count) places.pop_back();
  }
  return places;
}

Frame<float> best_frame(const Corners& corners) {
  const Turns* turns = all_turns.data();
  const Candidate upright{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, widest_turn, 0};
  std::vector<float> volumes(spread);
  for (Index i = 0; i < spread; i += turns_per_round)
    upright.try_turns(corners, *turns++, &volumes[i]);
  std::vector<Candidate> best;
  for (const Index i : least_of(volumes, stages[0].kept))
    best.push_back({upright.after(all_turns[i / turns_per_round], i % turns_per_round), first_step,
                    volumes[i]});

  for (const Stage stage : stages) {
    volumes.resize(best.size());
    std::ranges::transform(best, volumes.begin(), &Candidate::volume);
    std::vector<Candidate> kept;
    for (const Index i : least_of(volumes, stage.kept)) kept.push_back(best[i]);
    for (int round = 0; round < stage.rounds; ++round, ++turns)
      for (Candidate& candidate : kept) candidate.improve(corners, *turns);
    best = std::move(kept);
  }
  return best[0].frame;
}

double width_along(const Point& axis, const std::vector<Point>& points) {
  double low = dot(axis, points[0]), high = low;
  for (const Point& point : points) {
    low = lesser(low, dot(axis, point));
    high = greater(high, dot(axis, point));
  }
  return (high - low) / length_of(axis);
}

}  // namespace

Point least_box(const std::vector<Point>& points) {
  double reach = 0;
  for (const Point& point : points)
    reach = greater(reach, std::max({std::abs(point[0]), std::abs(point[1]), std::abs(point[2])}));
  Corners corners(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    for (int axis = 0; axis < 3; ++axis)
      corners[i][axis] = static_cast<float>(points[i][axis] / reach);

  const Frame<float> frame = best_frame(corners);
  const Point first{frame[0][0], frame[0][1], frame[0][2]};
  const Point third = cross(first, {frame[1][0], frame[1][1], frame[1][2]});
  return falling({width_along(first, points), width_along(cross(third, first), points),
                  width_along(third, points)});
}

}  // namespace lk::LK_ISA
