#pragma once

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "codegen/emit/vendor_compiler.hpp"

namespace kiln::codegen {

// Calls a vendor's pair of functions for a size and for the contents.
template <class Handle, class GetSize, class Get>
std::string fetch(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  if (get_size(handle, &size) != 0) return {};
  std::string bytes(size, '\0');
  if (size > 0 && get(handle, bytes.data()) != 0) return {};
  return bytes;
}

inline std::string without_terminator(std::string text) {
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

// One compile by NVRTC or HIPRTC, whose interfaces differ only in their names.
template <class Api>
class RtcProgram {
 public:
  RtcProgram(const Api& api, const VendorSource& source, const std::string& target_option)
      : api_(&api), name_(source.name) {
    if (const std::size_t at = source.text.find('\0'); at != std::string::npos) {
      throw Error(fmt::format("{}: byte {} is zero; the source must be UTF-8", name_, at));
    }
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    const char* text = source.text.c_str() + (source.text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    check(api.create(&program_.handle, text, name_.c_str(), 0, nullptr, nullptr));
    std::vector<const char*> options{target_option.c_str()};
    for (const std::string& option : source.options) options.push_back(option.c_str());
    check(api.compile(program_.handle, static_cast<int>(options.size()), options.data()));
    if (source.log != nullptr) *source.log = log();
  }

  template <class GetSize, class Get>
  [[nodiscard]] std::string output(GetSize get_size, Get get) const {
    std::string bytes = fetch(program_.handle, get_size, get);
    if (bytes.empty()) throw Error(fmt::format("{} gave no code for {}", Api::kName, name_));
    return bytes;
  }

 private:
  [[nodiscard]] std::string log() const {
    return program_.handle == nullptr ? "" : without_terminator(fetch(program_.handle, api_->log_size, api_->log));
  }

  template <class Result>
  void check(Result result) const {
    if (result == 0) return;
    throw Error(fmt::format("{} cannot compile {}: {}\n{}", Api::kName, name_, api_->error_string(result), log()));
  }

  struct Owner {
    ~Owner() {
      if (handle != nullptr) api->destroy(&handle);
    }
    const Api* api;
    typename Api::Program handle = nullptr;
  };

  const Api* api_;
  std::string name_;
  Owner program_{api_};
};

}  // namespace kiln::codegen
