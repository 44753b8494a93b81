#include <algorithm>
#include <map>
#include <ranges>

#include "codegen/explain/file_names.hpp"
#include "codegen/explain/transcript.hpp"

namespace kiln::codegen {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::string_view kBlanks = " \t";

std::string_view trimmed(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(kBlanks), line.size()));
}

// Takes the first word off.
std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

Lines lines_of(std::string_view text) {
  Lines lines;
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line.begin(), line.end());
  return lines;
}

// A mark holds for the lines after it.
class Lister {
 public:
  void keep(std::string_view line, bool is_code) {
    const bool is_blank = trimmed(line).empty();
    if (is_blank && (listing_.text.empty() || listing_.text.ends_with("\n\n"))) return;
    if (!is_blank) listing_.text += line;
    listing_.text += '\n';
    listing_.origins.push_back(is_code && !is_blank ? origin : ir::Location{});
  }

  ir::Listing take() {
    if (listing_.text.ends_with("\n\n")) {
      listing_.text.pop_back();
      listing_.origins.pop_back();
    }
    return std::move(listing_);
  }

  ir::Location origin;

 private:
  ir::Listing listing_;
};

// The transcript's files, by the numbers or ids that a listing gives them. Others are the vendor's headers.
class Files {
 public:
  void declare(std::string_view name, std::string_view rest) {
    if (const auto file = plain_file_in(rest)) files_[name] = *file;
  }

  // Reads "file line".
  [[nodiscard]] std::optional<ir::Location> place(std::string_view text) const {
    const auto file = files_.find(take_word(text));
    if (file == files_.end()) return {};
    return ir::Location{file->second, number_after(text, "").value_or(0)};
  }

 private:
  std::map<std::string_view, std::uint32_t> files_;
};

// Each statement has a mark of its own.
void read_c_family(const Lines& lines, Lister& out) {
  std::uint32_t file = 0;
  for (const std::string_view line : lines) {
    if (line.starts_with("#line ") || line.starts_with("//#line ")) {
      file = plain_file_in(line).value_or(file);
      out.origin = {file, number_after(line, "#line").value_or(0)};
    } else {
      out.keep(line, true);
      out.origin = {};
    }
  }
}

bool is_label(std::string_view word) { return word.ends_with(':'); }
bool is_comment(std::string_view word) {
  return word.starts_with('#') || word.starts_with(';') || word.starts_with("//");
}

// Branch targets and functions, but no labels of data or of debug information.
bool is_code_label(std::string_view word) {
  return word.starts_with(".LBB") || word.starts_with("$L__BB") || word.starts_with(".L_x") ||
         word.starts_with("kiln_");
}

// Where functions were inlined, it names their callers too.
ir::Location place_in_comment(std::string_view comment) {
  comment.remove_prefix(std::min(comment.find(kPlainFilePrefix), comment.size()));
  return {plain_file_in(comment).value_or(0), number_after(comment, ", line").value_or(0)};
}

// In PTX, directives declare the registers, arrays and parameters. Elsewhere they are for the assembler.
void read_assembly(const Lines& lines, Lister& out) {
  Files files;
  bool is_ptx = false;
  for (std::string_view rest : lines) {
    const std::string_view word = take_word(rest);
    is_ptx |= word == ".address_size";
    if (word != ".file") continue;
    const std::string_view number = take_word(rest);
    files.declare(number, rest);
  }
  bool in_code = true;
  for (const std::string_view line : lines) {
    std::string_view rest = line;
    const std::string_view word = take_word(rest);
    if (word == ".section" || word == ".text" || word == ".amdgpu_metadata") {
      in_code = word == ".text" || take_word(rest).starts_with(".text");
    } else if (word == ".loc") {
      // A vendor's function belongs to the line that it was inlined at, which the marks just before have given.
      const std::size_t caller = rest.find("inlined_at ");
      const auto inlined = caller == std::string_view::npos ? std::nullopt : files.place(rest.substr(caller + 11));
      out.origin =
          files.place(rest).value_or(inlined.value_or(caller == std::string_view::npos ? ir::Location{} : out.origin));
    } else if (word == "//##") {
      out.origin = place_in_comment(rest);
    } else if (word.starts_with("/*")) {  // SASS, after its address.
      out.keep(std::string("\t").append(trimmed(rest)), true);
    } else if (!in_code || word == ".file" || is_comment(word)) {
      continue;
    } else if (is_label(word)) {
      if (is_code_label(word)) out.keep(word, false);
      if (word.starts_with("kiln_")) out.origin = {};
    } else if (is_ptx || !word.starts_with('.')) {
      out.keep(line, !word.starts_with('.') && word != "}");
    }
  }
}

void read_spirv(const Lines& lines, Lister& out) {
  Files files;
  for (const std::string_view line : lines) {
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (first == "OpLine") {
      out.origin = files.place(rest).value_or(ir::Location{});
    } else if (trimmed(rest).starts_with("= OpString ")) {
      files.declare(first, rest);
    } else {
      if (trimmed(rest) == "= OpLabel" || first == "OpFunctionEnd") out.origin = {};
      out.keep(line, true);
    }
  }
}

void read_comments(const Lines& lines, Lister& out) {
  for (const std::string_view line : lines) {
    std::string_view rest = line;
    if (const std::string_view word = take_word(rest); word != "//##") {
      const bool is_structure = is_label(word) || word == "}" || line.starts_with("define ");
      if (word == "}") out.origin = {};
      out.keep(line, !is_structure);
      continue;
    }
    out.origin = place_in_comment(rest);
  }
}

}  // namespace

ir::Listing read_listing(std::string_view text, Marks marks) {
  constexpr std::array kReaders{read_c_family, read_assembly, read_spirv, read_comments};
  Lister out;
  kReaders.at(static_cast<std::size_t>(marks))(lines_of(text), out);
  return out.take();
}

}  // namespace kiln::codegen
