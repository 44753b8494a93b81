// Turns a formula into one fused kernel over columns of numbers:
//   kiln_formula 'sqrt(x*x + y*y) / 2' x=3,5 y=4,12

#include <kiln/kiln.hpp>

#include <cctype>
#include <charconv>
#include <iostream>
#include <map>
#include <ranges>

namespace {

using namespace kiln;
using Columns = std::map<std::string, std::vector<f64>, std::less<>>;

// Records the kernel as it parses. A column becomes a parameter where the formula first names it.
class Formula {
 public:
  Formula(std::string_view text, KernelBuilder& builder) : text_(text), builder_(&builder) {}

  Val<f64> whole() {
    const Val<f64> value = sum();
    if (peek() != 0) refuse("an operator");
    return value;
  }

  std::vector<std::string> parameters;

 private:
  static constexpr int kMaxDepth = 200;

  Val<f64> sum() {
    Var<f64> value = product();
    while (peek() == '+' || peek() == '-') text_[at_++] == '+' ? value += product() : value -= product();
    return value;
  }

  Val<f64> product() {
    Var<f64> value = nested();
    while (peek() == '*' || peek() == '/') text_[at_++] == '*' ? value *= nested() : value /= nested();
    return value;
  }

  Val<f64> nested() {
    if (++depth_ > kMaxDepth) refuse("less nesting");
    const Val<f64> value = factor();
    --depth_;
    return value;
  }

  Val<f64> factor() {
    if (take('-')) return -nested();
    if (take('(')) return closed();
    const std::size_t start = at_;
    if (std::isalpha(peek()) == 0) {
      f64 number = 0;
      const auto [end, status] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
      if (status != std::errc{}) refuse("a number, a name or \"(\"");
      at_ = end - text_.data();
      return number;
    }
    while (at_ < text_.size() && std::isalnum(static_cast<u8>(text_[at_])) != 0) ++at_;
    const std::string name(text_.substr(start, at_ - start));
    if (!take('(')) return column(name);
    if (name == "sqrt") return sqrt(closed());
    if (name == "exp") return exp(closed());
    if (name == "log") return log(closed());
    if (name == "abs") return abs(closed());
    at_ = start;
    refuse("sqrt, exp, log or abs");
  }

  Val<f64> closed() {
    const Val<f64> value = sum();
    if (!take(')')) refuse("\")\"");
    return value;
  }

  Val<f64> column(const std::string& name) {
    if (!values_.contains(name)) {
      parameters.push_back(name);
      values_.emplace(name, builder_->array<const f64>()[absolute_pos()]);
    }
    return values_.at(name);
  }

  u8 peek() {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    return at_ < text_.size() ? text_[at_] : 0;
  }

  bool take(u8 wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw std::invalid_argument("expected " + wanted + " at character " + std::to_string(at_ + 1) + " of the formula");
  }

  std::string_view text_;
  KernelBuilder* builder_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::map<std::string, Val<f64>> values_;
};

Columns read_columns(std::span<char* const> arguments) {
  Columns columns;
  for (const std::string_view argument : arguments) {
    const std::size_t equals = argument.find('=');
    const auto refuse = [&] { throw std::invalid_argument("expected NAME=NUMBER,... in " + std::string(argument)); };
    if (equals == std::string_view::npos) refuse();
    std::vector<f64>& column = columns[std::string(argument.substr(0, equals))];
    for (const auto field : std::views::split(argument.substr(equals + 1), ',')) {
      const auto [end, status] = std::from_chars(field.data(), field.data() + field.size(), column.emplace_back());
      if (status != std::errc{} || end != field.data() + field.size()) refuse();
    }
    if (column.size() != columns.begin()->second.size() || column.size() != columns.rbegin()->second.size())
      throw std::invalid_argument("the columns differ in length");
  }
  return columns;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: kiln_formula FORMULA NAME=NUMBER,... ...");
  const Columns columns = read_columns({argv + 2, argv + argc});
  const std::size_t rows = columns.begin()->second.size();

  std::vector<std::string> used;
  const DynamicKernel kernel = KernelBuilder::build(argv[1], CubeDim{256}, [&](KernelBuilder& builder) {
    const Array<f64> out = builder.array<f64>();
    Formula formula(argv[1], builder);
    out[absolute_pos()] = formula.whole();
    used = formula.parameters;
  });

  const Client client = Client::open();
  const Buffer<f64> out = client.empty<f64>(rows);
  std::vector<DynamicArgument> arguments{out};
  for (const std::string& name : used) {
    if (!columns.contains(name)) throw std::invalid_argument("there is no column " + name);
    arguments.emplace_back(client.upload(columns.at(name)));
  }
  kernel.launch(client, CubeCount::covering(rows, 256), arguments);
  for (const f64 value : client.download(out)) std::cout << value << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
