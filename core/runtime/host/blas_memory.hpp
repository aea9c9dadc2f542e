// OpenBLAS maps a large buffer for each thread, and tries again for ever if a limit such as ulimit -v forbids it. These
// functions find that out in time. With another BLAS they do nothing.
#pragma once

namespace granary::runtime {

/// Before the first product on so many threads. Throws TooLarge if the buffers would not fit. Returns whether there are
/// buffers to take, which a product should then do before anything else takes their room.
bool require_room_for_blas(int threads);

/// OpenBLAS maps its first buffers while it is loaded, so a program calls this from its .preinit_array. It ends the
/// process with a message and exit code 3 if loading is stuck for want of memory.
void watch_loading(int argc, char** argv, char** environment);
/// For the start of main.
void stop_watching_loading();

}  // namespace granary::runtime
