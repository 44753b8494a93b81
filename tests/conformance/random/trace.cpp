#include <deque>
#include <stdexcept>

#include "tests/conformance/random/program.hpp"

namespace kiln::conformance::random {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;

class Tracer {
 public:
  Tracer(const Program& program, Val<u32> argument, Array<const u32> input, Array<u32> slots, Array<u32> totals)
      : program_(program), argument_(argument), input_(input), slots_(slots), totals_(totals) {
    for (u32 i = 0; i < kVariables; ++i) variables_.emplace_back(0U);
    for (u32 i = 0; i < kLocalLengths.size(); ++i) locals_.at(i).emplace_back(kLocalLengths.at(i));
    for (u32 i = 0; i < kSharedArrays; ++i) shared_.emplace_back(program.grid.cube_units());
  }

  void run(const Block& block) {
    for (const Statement& statement : block) run(statement);
  }

 private:
  Val<u32> slot_index(const Val<u32>& slot) {
    return absolute_pos() * program_.unit_stride + slot % kSlots * program_.slot_stride;
  }

  Val<bool> condition(const Expression& expression) {
    const std::vector<Expression>& operands = expression.operands;
    if (expression.kind == E::negation) return !condition(operands[0]);
    if (expression.kind == E::both) return condition(operands[0]) && condition(operands[1]);
    if (expression.kind == E::either) return condition(operands[0]) || condition(operands[1]);
    const Val<u32> a = value(operands[0]);
    const Val<u32> b = value(operands[1]);
    switch (expression.kind) {
      case E::less: return a < b;
      case E::less_equal: return a <= b;
      case E::signed_less: return cast<i32>(a) < cast<i32>(b);
      case E::equal: return a == b;
      case E::not_equal: return a != b;
      default: throw std::logic_error("not a condition");
    }
  }

  static Val<u32> binary(E kind, const Val<u32>& a, const Val<u32>& b) {
    switch (kind) {
      case E::add: return a + b;
      case E::subtract: return a - b;
      case E::multiply: return a * b;
      case E::divide: return a / b;
      case E::remainder: return a % b;
      case E::signed_divide: return cast<u32>(cast<i32>(a) / cast<i32>(b));
      case E::bit_and: return a & b;
      case E::bit_or: return a | b;
      case E::bit_xor: return a ^ b;
      case E::shift_left: return a << b;
      case E::shift_right: return a >> b;
      case E::signed_shift_right: return cast<u32>(cast<i32>(a) >> cast<i32>(b));
      case E::min: return min(a, b);
      case E::max: return max(a, b);
      default: throw std::logic_error("not a value");
    }
  }

  Val<u32> value(const Expression& expression) {
    const auto& [kind, number, operands] = expression;
    switch (kind) {
      case E::constant: return number;
      case E::variable: return variables_[number];
      case E::counter: return counters_[number];
      case E::argument: return argument_;
      case E::absolute_pos: return absolute_pos();
      case E::unit_pos: return unit_pos();
      case E::unit_pos_x: return unit_pos_x();
      case E::unit_pos_y: return unit_pos_y();
      case E::cube_pos: return cube_pos();
      case E::input: return input_[value(operands[0])];
      case E::slot: return slots_[slot_index(value(operands[0]))];
      case E::local: return locals_.at(number).back()[value(operands[0])];
      case E::shared: return shared_[number][value(operands[0])];
      case E::low_byte: return cast<u32>(cast<u8>(value(operands[0])));
      case E::signed_low_half: return cast<u32>(cast<i16>(value(operands[0])));
      case E::select: return select(condition(operands[0]), value(operands[1]), value(operands[2]));
      default: return binary(kind, value(operands[0]), value(operands[1]));
    }
  }

  void run_trip(const Statement& loop, const Val<u32>& counter) {
    counters_.push_back(counter);
    run(loop.body);
    counters_.pop_back();
  }

  void run(const Statement& statement) {
    const u32 number = statement.number;
    const auto a = [&] { return value(statement.operands[0]); };
    const auto b = [&] { return value(statement.operands[1]); };
    const auto holds = [&] { return condition(statement.operands[0]); };
    switch (statement.kind) {
      case S::assign: variables_[number] = a(); break;
      case S::record: {
        const Val<u32> index = slot_index(a());
        slots_[index] = 31 * slots_[index] + b();
        break;
      }
      case S::store_local: locals_.at(number).back()[a()] = b(); break;
      case S::add_to_total: atomic_add(totals_, a(), b()); break;
      case S::publish: {
        const Val<u32> published = a();
        sync_cube();
        shared_[number][(unit_pos() + b()) % cube_dim()] = published;
        sync_cube();
        break;
      }
      case S::uniform_load: variables_[0] = uniform_load(shared_[number], a()); break;
      case S::plane_sum: variables_[number] = plane_sum(a()); break;
      case S::with_local:
        locals_.at(number).emplace_back(kLocalLengths.at(number));
        run(statement.body);
        locals_.at(number).pop_back();
        break;
      case S::if_else: if_(holds(), [&] { run(statement.body); }).else_([&] { run(statement.otherwise); }); break;
      case S::count_up:
        for (const Val<u32> i : range(a(), b(), number)) run_trip(statement, i);
        break;
      case S::count_down:
        for (const Val<i32> i : range(cast<i32>(a()), cast<i32>(b()), -static_cast<i32>(number))) {
          run_trip(statement, cast<u32>(i));
        }
        break;
      case S::while_loop: {
        Var<u32> trips = 0;
        while_([&] { return trips < kMaxTrips && holds(); },
               [&] {
                 trips += 1;
                 run_trip(statement, trips);
               });
        break;
      }
      case S::break_if: break_if(holds()); break;
      case S::continue_if: continue_if(holds()); break;
      case S::return_if: return_if(holds()); break;
    }
  }

  const Program& program_;
  Val<u32> argument_;
  Array<const u32> input_;
  Array<u32> slots_;
  Array<u32> totals_;
  std::deque<Var<u32>> variables_;
  std::deque<Val<u32>> counters_;
  std::array<std::deque<Local<u32>>, kLocalLengths.size()> locals_;  // The innermost declaration is last.
  std::deque<Shared<u32>> shared_;
};

}  // namespace

void trace(Comptime<u32> seed, Val<u32> argument, Array<const u32> input, Array<u32> slots, Array<u32> totals) {
  const Program program = generate(*seed);
  Tracer(program, argument, input, slots, totals).run(program.body);
}

}  // namespace kiln::conformance::random
