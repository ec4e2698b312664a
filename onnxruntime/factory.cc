// The library's entry points, and the factory that they hand to ONNX Runtime.

#include <charconv>
#include <limits>
#include <memory>
#include <string_view>

#include "onnxruntime/host.h"
#include "onnxruntime/provider.h"

namespace opforge::ort {
namespace {

class Factory : public OrtEpFactory {
 public:
  explicit Factory(const Host& host) : OrtEpFactory{}, host_(host) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEpFactory*) noexcept -> const char* {
      return kProviderName;
    };
    GetVendor = [](const OrtEpFactory*) noexcept { return "opforge"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
    GetVersion = [](const OrtEpFactory*) noexcept { return OPFORGE_VERSION; };
    GetSupportedDevices = PickProcessor;
    CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const*,
                  const OrtKeyValuePairs* const*, size_t,
                  const OrtSessionOptions* options, const OrtLogger* logger,
                  OrtEp** provider) noexcept {
      const Host& host = HostOf(self);
      return host.Answer([&]() -> absl::Status {
        OPFORGE_ASSIGN_OR_RETURN(*provider, NewProvider(host, options, logger));
        return absl::OkStatus();
      });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
      DeleteProvider(provider);
    };
    // The provider shares ONNX Runtime's memory, so it has none of these.
    CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*,
                         const OrtKeyValuePairs*,
                         OrtAllocator** allocator) noexcept -> OrtStatus* {
      *allocator = nullptr;
      return nullptr;
    };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
    CreateDataTransfer =
        [](OrtEpFactory*,
           OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
      *transfer = nullptr;
      return nullptr;
    };
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  }

 private:
  static const Host& HostOf(OrtEpFactory* self) {
    return static_cast<Factory*>(self)->host_;
  }

  static OrtStatus* PickProcessor(OrtEpFactory* self,
                                  const OrtHardwareDevice* const* devices,
                                  size_t num_devices, OrtEpDevice** picked,
                                  size_t room, size_t* num_picked) noexcept {
    const OrtApi& api = HostOf(self).api;
    *num_picked = 0;
    for (size_t i = 0; i < num_devices && room > 0; ++i) {
      if (api.HardwareDevice_Type(devices[i]) != OrtHardwareDeviceType_CPU) {
        continue;
      }
      OrtStatus* status = api.GetEpApi()->CreateEpDevice(
          self, devices[i], nullptr, nullptr, picked);
      *num_picked = status == nullptr ? 1 : 0;
      return status;
    }
    return nullptr;
  }

  Host host_;
};

}  // namespace
}  // namespace opforge::ort

extern "C" OrtStatus* CreateEpFactories(const char* /*registered_name*/,
                                        const OrtApiBase* base,
                                        const OrtLogger* /*logger*/,
                                        OrtEpFactory** factories, size_t room,
                                        size_t* num_factories) noexcept {
  using opforge::ort::Host;
  using opforge::ort::kApiVersion;
  const char* version = base->GetVersionString();
  // A version that does not read as 1.N is newer than any that does.
  int release = std::numeric_limits<int>::max();
  if (const std::string_view text = version; text.starts_with("1.")) {
    std::from_chars(version + 2, version + text.size(), release);
  }
  // Asked for an API that it lacks, ONNX Runtime prints a complaint.
  const OrtApi* api = release >= static_cast<int>(kApiVersion)
                          ? base->GetApi(kApiVersion)
                          : nullptr;
  // Any release can make an error.
  const Host host{api != nullptr ? *api : *base->GetApi(1), release};
  return host.Answer([&]() -> absl::Status {
    if (api == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("opforge's provider needs ONNX Runtime 1.", kApiVersion,
                       " or later, but this is ", version));
    }
    if (room == 0) return opforge::Invalid("there is no room for a factory");
    factories[0] = std::make_unique<opforge::ort::Factory>(host).release();
    *num_factories = 1;
    return absl::OkStatus();
  });
}

extern "C" OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) noexcept {
  delete static_cast<opforge::ort::Factory*>(factory);
  return nullptr;
}
