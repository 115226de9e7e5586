// Quickhull. Every number in it is whole and below 2^53, so its doubles are never rounded. A new
// corner also replaces the faces in whose plane it lies, which leaves no corner between two others.
#include "kernels/shapes/steps.hpp"

namespace lk::LK_ISA {
namespace {

constexpr int none = -1;

struct Face {
  Point normal;
  double level;
  int corners[3];      ///< anticlockwise from outside; the first is `none` once the face is gone
  int neighbours[3];   ///< across the edge that starts at each corner
  int outside = none;  ///< the first of a list of points above the face, and the highest of them
  double top = 0;      ///< that point's height

  bool is_gone() const { return corners[0] == none; }
  double height_of(const Point& point) const { return dot(normal, point) - level; }
};

class Quickhull {
 public:
  Quickhull(std::vector<Point> given, const Point& seed) : points(std::move(given)) {
    const int count = static_cast<int>(points.size());
    for (const Point& inward : {Point{-1, 0, 0}, Point{0, -1, 0}, Point{0, 0, -1}, Point{1, 0, 0}})
      points.push_back(seed - inward);
    next_.resize(points.size());
    cone_face_at_.resize(points.size());
    faces.reserve(2 * points.size());
    pending_.reserve(2 * points.size());

    // One triangle, whose other side is a hole, and a cone over the hole.
    const int base = add_face(count, count + 1, count + 2, none);
    for (int i = 0; i < 3; ++i) horizon_.push_back({count + (i + 1) % 3, count + i, base});
    add_cone(count + 3);
    cone_.push_back(base);
    orphans_.resize(count);
    std::iota(orphans_.begin(), orphans_.end(), 0);
    share_out_orphans();

    for (std::size_t done = 0; done < pending_.size(); ++done) {
      check_interrupt_at(static_cast<Index>(done));
      const int face = pending_[done], apex = faces[face].outside;
      if (apex == none) continue;
      remove_faces_seen_from(apex, face);
      add_cone(apex);
      share_out_orphans();
    }
  }

  std::vector<Point> points;
  std::vector<Face> faces;

 private:
  struct Edge {
    int start, end, outer_face;
  };
  /// The planes of as many faces as a vector has lanes.
  struct Planes {
    double z[lanes<double>], y[lanes<double>], x[lanes<double>], level[lanes<double>];
  };

  int add_face(int a, int b, int c, int neighbour) {
    const Point normal = cross(points[b] - points[a], points[c] - points[a]);
    const Face face{normal, dot(normal, points[a]), {a, b, c}, {neighbour, none, none}};
    if (gone_.empty()) {
      faces.push_back(face);
      return static_cast<int>(faces.size()) - 1;
    }
    const int place = gone_.back();
    gone_.pop_back();
    faces[place] = face;
    return place;
  }

  /// Finds the `horizon_` that they leave, and the `orphans_` that were above them.
  void remove_faces_seen_from(int apex, int first) {
    const Point eye = points[apex];
    const auto remove = [&](int place) LK_LAMBDA {
      Face& face = faces[place];
      for (int i = 0; i < 3; ++i)
        frontier_.push_back({face.corners[i], face.corners[(i + 1) % 3], face.neighbours[i]});
      for (; face.outside != none; face.outside = next_[face.outside])
        orphans_.push_back(face.outside);
      face.corners[0] = none;
      gone_.push_back(place);
    };
    horizon_.clear();
    orphans_.clear();
    remove(first);
    while (!frontier_.empty()) {
      const Edge edge = frontier_.back();
      frontier_.pop_back();
      const Face& outer = faces[edge.outer_face];
      if (outer.is_gone()) continue;
      if (outer.height_of(eye) >= 0) remove(edge.outer_face);
      else horizon_.push_back(edge);
    }
  }

  void add_cone(int apex) {
    cone_.clear();
    for (const Edge& edge : horizon_) {
      const int place = add_face(edge.start, edge.end, apex, edge.outer_face);
      Face& outer = faces[edge.outer_face];
      outer.neighbours[(outer.corners[1] == edge.end) + 2 * (outer.corners[2] == edge.end)] = place;
      cone_face_at_[edge.start] = place;
      cone_.push_back(place);
    }
    for (const int place : cone_) {
      const int following = cone_face_at_[faces[place].corners[1]];
      faces[place].neighbours[1] = following;
      faces[following].neighbours[2] = place;
    }
  }

  /// Gives each to the first face of the cone that it is above. The rest are inside the hull.
  void share_out_orphans() {
    constexpr Index width = lanes<double>;
    for (Index first = 0; first < std::ssize(cone_) && !orphans_.empty(); first += width) {
      Planes planes{};
      for (Index i = 0; i < lesser(width, std::ssize(cone_) - first); ++i) {
        const Face& face = faces[cone_[first + i]];
        planes.z[i] = face.normal[0];
        planes.y[i] = face.normal[1];
        planes.x[i] = face.normal[2];
        planes.level[i] = face.level;
      }
      const Vec<double> z = load(planes.z), y = load(planes.y), x = load(planes.x);
      std::erase_if(orphans_, [&](int orphan) LK_LAMBDA {
        const Point& point = points[orphan];
        const u64 above = (z * point[0] + y * point[1] + x * point[2] > load(planes.level)).mask();
        if (above) give(orphan, faces[cone_[first + std::countr_zero(above)]]);
        return above != 0;
      });
    }
    for (const int place : cone_)
      if (faces[place].outside != none) pending_.push_back(place);
  }

  LK_INLINE void give(int point, Face& face) {
    const double height = face.height_of(points[point]);
    int& link = height > face.top ? face.outside : next_[face.outside];
    next_[point] = link;
    link = point;
    face.top = greater(face.top, height);
  }

  std::vector<int> next_;          ///< for each point, in its face's list
  std::vector<int> cone_face_at_;  ///< for each point, the new face whose first corner it is
  std::vector<int> pending_, gone_, cone_, orphans_;
  std::vector<Edge> frontier_, horizon_;
};

}  // namespace

Hull convex_hull(std::vector<Point> points, const Point& seed, const Point& spacing) {
  const Quickhull built(std::move(points), seed);
  const auto [z, y, x] = spacing;
  const Point voxel_faces{y * x, z * x, z * y};
  Hull hull;
  std::vector<u8> is_corner(built.points.size());
  for (const Face& face : built.faces) {
    if (face.is_gone()) continue;
    hull.volume += face.level;
    hull.area += length_of(face.normal * voxel_faces);
    for (const int corner : face.corners) is_corner[corner] = 1;
  }
  hull.volume = hull.volume / 48 * (z * y * x);
  hull.area /= 8;
  hull.corners.reserve(built.points.size());
  for (std::size_t i = 0; i < built.points.size(); ++i)
    if (is_corner[i]) hull.corners.push_back(built.points[i]);
  return hull;
}

}  // namespace lk::LK_ISA
