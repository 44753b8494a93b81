#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string>

#include "support/environment.hpp"
#include "support/os/process.hpp"

namespace kiln::tools {

// A line on the standard error that is redrawn in place and gone at the end. It shows only on a terminal.
class Progress {
 public:
  explicit Progress(std::size_t jobs) : jobs_(jobs) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { draw(""); }

  void start(std::string job) {
    job_ = std::move(job);
    ++started_;
  }

  void show(std::string_view stage, double done = 0) {
    const auto filled = static_cast<std::size_t>(done * kWidth);
    draw(fmt::format("{}/{} [{:<{}}] {:.40}: {}", started_, jobs_, std::string(filled, '#'), kWidth, job_, stage));
  }

 private:
  static constexpr std::size_t kWidth = 12;

  void draw(std::string line) {
    if (!is_terminal_ || line == line_) return;
    line_ = std::move(line);
    std::fputs(fmt::format("\r\x1b[K{}", line_).c_str(), stderr);
  }

  bool is_terminal_ = support::is_terminal(stderr) && support::environment("TERM") != "dumb";
  std::size_t jobs_;
  std::size_t started_ = 0;
  std::string job_;
  std::string line_;
};

}  // namespace kiln::tools
