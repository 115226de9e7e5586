// The loops that spread work over the thread pool.
#pragma once

#include "lesionkit/runtime.hpp"

namespace lk {

/// How many threads a job of about `cycles` processor cycles deserves; 1 inside another job.
int workers_for(double cycles);

/// Throws if the call was interrupted or another of its tasks failed. Cheap enough for each row.
void check_interrupt();

/// `check_interrupt` at every 65536th step of a tight loop.
inline void check_interrupt_at(Index step) {
  if ((step & 0xffff) == 0xffff) check_interrupt();
}

void run_tasks(Index count, int workers, void (*task)(const void*, Index, int),
               const void* context);

/// Calls `body(index, worker)` for each index below `count`, with `worker` below `workers`.
template <class Body>
void parallel_for(Index count, int workers, const Body& body) {
  const auto task = [](const void* context, Index index, int worker) {
    (*static_cast<const Body*>(context))(index, worker);
  };
  run_tasks(count, workers, task, &body);
}

/// Calls `body(index)` for each image of a batch. A batch with enough images is spread over the
/// threads; otherwise each image may spread its own loops.
template <class Body>
void for_each_image(const ConstView& batch, double cycles_per_pixel, const Body& body) {
  const double cycles = cycles_per_pixel * static_cast<double>(batch.pixels()) + 2000;
  const int workers = workers_for(cycles * static_cast<double>(batch.count));
  const bool spread =
      batch.count % workers == 0 || batch.count >= 4 * workers || workers_for(cycles) < batch.count;
  parallel_for(batch.count, spread ? workers : 1, [&](Index index, int) { body(index); });
}

}  // namespace lk
