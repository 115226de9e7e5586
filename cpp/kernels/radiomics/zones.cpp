// Zones: connected pixels of one level. In one pass, each pixel takes the label of an earlier
// neighbour of its level, and labels that meet are joined.
#include "kernels/radiomics/sizes.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int earlier_count = 13;
constexpr Index largest_tabled_zone = 64, most_tabled_cells = 1 << 18;

/// For each set of earlier neighbours, one from each group of them that touch. The others of a
/// group have been joined with that one already.
struct GroupLeaders {
  GroupLeaders() {
    std::array<u32, earlier_count> touching{};
    for (int a = 0; a < earlier_count; ++a) {
      for (int b = 0; b < earlier_count; ++b) {
        const Extent p = earlier_neighbour(a), q = earlier_neighbour(b);
        if (std::abs(p.y - q.y) < 2 && std::abs(p.x - q.x) < 2) touching[a] |= 1u << b;
      }
    }
    for (u32 set = 1; set < of.size(); ++set) {
      const u32 leader = set & -set;
      u32 rest = set ^ leader;
      for (u32 open = leader; open && rest;) {
        const u32 reached = touching[std::countr_zero(open)] & rest;
        rest ^= reached;
        open = (open & (open - 1)) | reached;
      }
      of[set] = static_cast<u16>(leader | of[rest]);
    }
  }
  std::array<u16, 1 << earlier_count> of{};
};

/// The pixels that were given one label. Its `parent` is a lower label of the zone, or itself.
struct Piece {
  u32 parent, pixels;
  u16 level, distance;
};

class ZoneFinder {
 public:
  ZoneFinder(const Slab& slab, const u16* distances)
      : block_(slab.block),
        distances_(distances),
        planes_(block_.deep ? 2 : 1),
        labels_(planes_ * block_.plane_step, Uninitialized{}),
        pieces_(static_cast<Index>(slab.pixels) + 1, Uninitialized{}) {
    for (Index z = slab.first; z < slab.last; ++z) {
      with_first_step(block_, [&](auto first) { label_plane<first>(z); });
      if (z % 16 == 15) check_interrupt();
    }
  }

  /// Calls `body(piece)` for each zone, with the pixels and the least distance of all of it.
  template <class Body>
  void for_each_zone(const Body& body) const {
    for (u32 label = count_; label-- > 0;) {
      const Piece piece = pieces_[label];
      if (piece.parent == label) {
        body(piece);
      } else {
        Piece& parent = pieces_[piece.parent];
        parent.pixels += piece.pixels;
        parent.distance = lesser(parent.distance, piece.distance);
      }
      check_interrupt_at(label);
    }
  }

 private:
  static constexpr Index queue_size = 1024;

  /// Pixels that wait for their labels. Their positions count from `origin`.
  struct Queue {
    u16 positions[queue_size], equal[queue_size];
  };

  template <int First>
  void label_plane(Index z) {
    const Index plane = z * block_.plane_step, own = z % planes_ * block_.plane_step;
    const Index to_last = ((z + 1) % planes_ - z % planes_ + 1) * block_.plane_step;
    for (int k = 0; k < earlier_count; ++k)
      steps_[k] = block_.steps[k] + (k < first_in_plane ? to_last : 0);

    Queue queue;
    Index size = 0, origin = plane;
    const auto drain = [&] {
      label_pixels(queue, size, origin, labels_.data() + own + origin - plane);
    };
    const Index row_step = block_.row_step, plane_step = block_.plane_step;
    for_each_chunk(block_.chunks(z, z + 1), [&](Chunk chunk) LK_LAMBDA {
      const Index position = chunk.position;
      if (size > queue_size - lanes<u16> || position - origin > 0xffff - lanes<u16>) {
        drain();
        size = 0;
        origin = position;
      }
      const u16* const at = block_.data() + position;
      const Vec<u16> levels = load(at);
      Vec<u16> equal(0);
      unrolled<earlier_count - First>([&](auto d) LK_LAMBDA {
        constexpr Extent step = earlier_neighbour(First + d);
        const Vec<u16> other = load(at + step.z * plane_step + step.y * row_step + step.x);
        equal = equal | xsimd::select(other == levels, Vec<u16>(1 << (First + d)), Vec<u16>(0));
      });
      const u32 chosen = bits_of(inside(chunk, levels));
      store_chosen(queue.positions + size,
                   lane_indices<u16>() + static_cast<u16>(position - origin), chosen);
      store_chosen(queue.equal + size, equal, chosen);
      size += chunk.pixels;
    });
    drain();
  }

  /// The first loop has no branch. It sets aside the pixels at which groups meet.
  void label_pixels(Queue& queue, Index size, Index origin, u32* labels) {
    static const GroupLeaders leaders;
    const u16* const levels = block_.data() + origin;
    const u16* const distances = distances_ ? distances_ + origin : levels;
    Piece* const pieces = pieces_.data();
    u32 count = count_;
    Index meetings = 0;
    for (Index i = 0; i < size; ++i) {
      const Index x = queue.positions[i];
      const u32 groups = leaders.of[queue.equal[i]];
      // With no equal neighbour, the last step of 0 finds the new label.
      pieces[count] = {count, 0, levels[x], 0xffff};
      labels[x] = count;
      const u32 label = labels[x + steps_[std::countr_zero(groups | 1u << earlier_count)]];
      labels[x] = label;
      count += groups == 0 ? 1 : 0;
      ++pieces[label].pixels;
      pieces[label].distance = lesser(pieces[label].distance, distances[x]);

      const u32 others = groups & (groups - 1);
      queue.positions[meetings] = static_cast<u16>(x);
      queue.equal[meetings] = static_cast<u16>(others);
      meetings += others != 0 ? 1 : 0;
    }
    count_ = count;
    for (Index i = 0; i < meetings; ++i) {
      const u32* const at = labels + queue.positions[i];
      u32 others = queue.equal[i];
      do join(*at, at[steps_[std::countr_zero(others)]]);
      while (others &= others - 1);
    }
  }

  LK_INLINE u32 root_of(u32 label) const {
    Piece* const pieces = pieces_.data();
    // Two steps nearly always reach it, and taking them blindly saves a mispredicted branch.
    u32 root = pieces[pieces[label].parent].parent;
    while (pieces[root].parent != root)
      root = pieces[root].parent = pieces[pieces[root].parent].parent;
    return pieces[label].parent = root;
  }

  LK_INLINE void join(u32 first, u32 second) const {
    const u32 a = root_of(first), b = root_of(second);
    pieces_[greater(a, b)].parent = lesser(a, b);
  }

  const LevelBlock& block_;
  const u16* const distances_;
  const Index planes_;
  /// Of this plane and the last, in turns.
  const Buffer<u32> labels_;
  const Buffer<Piece> pieces_;
  u32 count_ = 0;
  /// Among the labels, to each earlier neighbour.
  std::array<Index, earlier_count + 1> steps_{};
};

}  // namespace

std::pair<FeatureSums, FeatureSums> describe_zones(const Slab& slab,
                                                   const EdgeDistances* distances) {
  const LevelBlock& block = slab.block;
  const Index narrowest =
      lesser(lesser(block.shape.x, block.shape.y), block.deep ? block.shape.z : block.shape.x);
  SizeCounts by_size(block.levels, lesser(static_cast<Index>(slab.pixels), largest_tabled_zone));
  SizeCounts by_distance(
      block.levels, distances ? lesser((narrowest + 1) / 2, most_tabled_cells / block.levels) : 0);
  const auto count_size = by_size.counter();
  const auto count_distance = by_distance.counter();
  ZoneFinder(slab, distances ? distances->data() : nullptr)
      .for_each_zone([&](Piece zone) LK_LAMBDA {
        count_size(zone.level, zone.pixels);
        if (distances) count_distance(zone.level, zone.distance);
      });
  return {by_size.describe(slab.pixels), by_distance.describe(slab.pixels)};
}

}  // namespace lk::LK_ISA
