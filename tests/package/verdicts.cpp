// The parser of `kiln package check` for upstream_test.py, which asks too often to start the command each time.
//
// Each line of input names a manifest. The answer is a line with the error, or else an empty line, after the manifest
// has been written again in the latest edition to the file that the argument names.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "tools/package/model/document.hpp"

using namespace kiln::package;

int main(int /*count*/, char** arguments) {
  for (std::string path; std::getline(std::cin, path);) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    std::string answer;
    try {
      Manifest manifest = Manifest::parse(text.str());
      General& general = manifest.general;
      general.edition = detail::kLatestEdition;
      general.version = general.version.value_or(1);
      general.license = general.license.value_or("unknown");
      std::ofstream(arguments[1]) << manifest.to_toml();
    } catch (const kiln::Error& error) {
      answer = error.what();
      std::ranges::replace(answer, '\n', ' ');
    }
    std::cout << answer << '\n' << std::flush;
  }
}
