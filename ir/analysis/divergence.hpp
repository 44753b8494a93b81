#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/analysis/structure.hpp"
#include "ir/for_loop.hpp"

namespace kiln::ir {

// The widest group of units that agree on a value, or on taking a branch.
enum class Level : std::uint8_t { cube, plane, unit };

// Finds how each value varies between units, by carrying facts along operands and through merges until they settle.
// Where units may reach a merge by different jumps, or leave a loop on different trips, its values vary as that choice
// does. Each edge is revisited only when a fact changes, so the time is linear. `Rules` has:
//
//   Fact                                       what is known of a value, with ==
//   Fact transfer(node, facts)                 for a node that is neither bound nor control flow
//   static Fact join(Fact, Fact)               what holds for a value that is one or the other in all units alike
//   static Fact diverge(Fact, Level)           what holds if the choice is only the same across that level
//   static Level level(Fact)
template <class Rules>
class DivergenceSolver {
 public:
  using Fact = typename Rules::Fact;

  DivergenceSolver(const Function& function, const Structure& structure, const Rules& rules)
      : function_(&function),
        structure_(&structure),
        rules_(&rules),
        facts_(function.nodes.size()),
        states_(function.nodes.size()) {}

  NodeTable<Fact> solve() {
    walk(*function_, [&](Id id, const Node& node) {
      link(id, node);
      drain();
    });
    return std::move(facts_);
  }

 private:
  struct State {
    bool known = false;
    // For an `if` or a jump, how its innermost loop's units agree on getting there. For a bound value, its merge's.
    Level choice = Level::cube;
    Id last_continue = Id::none;  // Of a loop, among those linked so far.
    Ids users;
    Ids followers;  // Whose `choice` is at least this one's.
  };

  void link(Id id, const Node& node) {
    if (info(node.op).effect != Effect::control) {
      if (node.type.is_none()) return;
      for (const Id operand : node.operands) states_[operand].users.push_back(id);
      learn(id, rules_->transfer(node, facts_));
      return;
    }
    const Id parent = structure_->parent(id);
    if (!is_loop(node.op) && parent != Id::none && (*function_)[parent].op == Op::if_) follow(parent, id);
    if (node.op == Op::if_) {
      states_[node.operands[0]].users.push_back(id);
      notify(id, node.operands[0]);
      return;
    }
    const auto receivers = structure_->receivers(id);
    for (std::size_t slot = 0; slot < receivers.size(); ++slot) {
      states_[node.operands[slot]].users.push_back(receivers[slot]);
      notify(receivers[slot], node.operands[slot]);
    }
    if (node.op == Op::break_ || node.op == Op::continue_) link_loop_jump(id, node);
    if (node.op == Op::for_) link_count(id, node);
  }

  // Running out is one more exit, which gives the arguments. Units take it together if they agree on the count.
  void link_count(Id id, const Node& node) {
    const ForLoop loop(*function_, node);
    learn(loop.counter, facts_[loop.begin]);
    for (const Id source : {loop.begin, loop.step, loop.counter}) states_[source].users.push_back(loop.counter);
    for (const Id side : {loop.counter, loop.end}) states_[side].users.push_back(id);
    notify(id, loop.end);
    for (std::size_t slot = 0; slot < node.results.size(); ++slot) {
      states_[loop.arguments[slot]].users.push_back(node.results[slot]);
      follow(id, node.results[slot]);
    }
  }

  // Units that continued earlier in the trip miss this jump, so it follows those jumps too.
  void link_loop_jump(Id id, const Node& node) {
    const Id loop = structure_->target(id);
    Id& last_continue = states_[loop].last_continue;
    if (last_continue != Id::none) follow(last_continue, id);
    if (node.op == Op::break_) {
      for (const Id result : (*function_)[loop].results) follow(id, result);
      return;
    }
    last_continue = id;
    if (id != structure_->continues(loop).back()) return;
    for (const Id argument : structure_->receivers(id)) {
      if (structure_->only_source(argument) == Id::none) follow(id, argument);
    }
  }

  void follow(Id leader, Id follower) {
    states_[leader].followers.push_back(follower);
    raise(follower, states_[leader].choice);
  }

  void raise(Id id, Level choice) {
    State& state = states_[id];
    if (choice <= state.choice) return;
    state.choice = choice;
    changed_.push_back(id);
    if (state.known) learn(id, facts_[id]);
  }

  void learn(Id id, Fact fact) {
    State& state = states_[id];
    fact = Rules::diverge(state.known ? Rules::join(facts_[id], fact) : fact, state.choice);
    if (state.known && fact == facts_[id]) return;
    state.known = true;
    facts_[id] = fact;
    changed_.push_back(id);
  }

  void notify(Id user, Id value) {
    const Node& node = (*function_)[user];
    if (node.op == Op::if_) {
      const Level level = Rules::level(facts_[value]);
      raise(user, level);
      for (const Id result : node.results) {
        if (structure_->only_source(result) == Id::none) raise(result, level);
      }
    } else if (node.op == Op::for_) {
      raise(user, Rules::level(facts_[value]));
    } else if (node.op == Op::counter) {
      const ForLoop loop(*function_, (*function_)[structure_->parent(user)]);
      const Op op = loop.direction == Direction::down ? Op::sub : Op::add;
      learn(user, facts_[loop.begin]);
      learn(user, rules_->transfer(Node{.op = op, .type = loop.type, .operands = {user, loop.step}}, facts_));
    } else {
      learn(user, info(node.op).form == Form::bound ? facts_[value] : rules_->transfer(node, facts_));
    }
  }

  void drain() {
    while (!changed_.empty()) {
      const Id id = changed_.back();
      changed_.pop_back();
      for (const Id user : states_[id].users) notify(user, id);
      for (const Id follower : states_[id].followers) raise(follower, states_[id].choice);
    }
  }

  const Function* function_;
  const Structure* structure_;
  const Rules* rules_;
  NodeTable<Fact> facts_;
  NodeTable<State> states_;
  Ids changed_;
};

}  // namespace kiln::ir
