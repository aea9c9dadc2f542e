#include "core/runtime/device/side_instance.hpp"

#include <granary/error.hpp>
#include <optional>

#include "core/runtime/device/vendor.hpp"

namespace granary::runtime {

#if GRANARY_GPU

struct SideInstance::State {
  GRANARY_VENDOR(Stream_t) stream = nullptr;
  GRANARY_VENDOR(Event_t) event = nullptr;
  std::optional<Exec> exec;

  static void check(GRANARY_VENDOR(Error_t) status) {
    if (status != GRANARY_VENDOR(Success))
      throw ResourceError(std::string("a second stream on the GPU failed: ") + GRANARY_VENDOR(GetErrorString)(status));
  }

  explicit State(Exec const& main) {
    int lowest = 0;
    int highest = 0;
    check(GRANARY_VENDOR(SetDevice)(main.GRANARY_VENDOR(_device)()));
    check(GRANARY_VENDOR(DeviceGetStreamPriorityRange)(&lowest, &highest));
    check(GRANARY_VENDOR(StreamCreateWithPriority)(&stream, GRANARY_VENDOR(StreamNonBlocking), highest));
    check(GRANARY_VENDOR(EventCreateWithFlags)(&event, GRANARY_VENDOR(EventDisableTiming)));
    exec.emplace(stream);
  }

  ~State() {
    static_cast<void>(GRANARY_VENDOR(StreamSynchronize)(stream));
    exec.reset();
    static_cast<void>(GRANARY_VENDOR(EventDestroy)(event));
    static_cast<void>(GRANARY_VENDOR(StreamDestroy)(stream));
  }

  /// A stream waits for the event as it was last recorded, so one event serves every time.
  void order(Exec const& earlier, Exec const& later) const {
    check(GRANARY_VENDOR(EventRecord)(event, earlier.GRANARY_VENDOR(_stream)()));
    check(GRANARY_VENDOR(StreamWaitEvent)(later.GRANARY_VENDOR(_stream)(), event, 0));
  }
};

#else

struct SideInstance::State {
  std::optional<Exec> exec;

  explicit State(Exec const& /*main*/) {}
  void order(Exec const& /*earlier*/, Exec const& /*later*/) const {}
};

#endif

SideInstance::SideInstance(Exec const& main, bool wanted)
    : main_(main), state_(on_gpu && wanted ? std::make_unique<State>(main) : nullptr) {}

SideInstance::~SideInstance() = default;

Exec const& SideInstance::exec() const {
  return state_ ? *state_->exec : main_;
}

bool SideInstance::overlaps() const {
  return state_ != nullptr;
}

void SideInstance::follow_main() const {
  if (state_) state_->order(main_, exec());
}

void SideInstance::lead_main() const {
  if (state_) state_->order(exec(), main_);
}

}  // namespace granary::runtime
