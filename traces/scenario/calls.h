// Turns a scenario's directives into records as they are reached.
#pragma once

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {

class Calls {
 public:
  Calls(Machine& machine, const Symbols& symbols) : machine_(machine), mappers_(machine, symbols) {}

  void add_image(EntryPoint entry, SiteId site);
  void follow_host(const Expression& descriptor, std::string_view symbol);
  void call(const Directive& directive);
  void end_region();
  bool has_open_region() const { return !regions_.empty(); }

 private:
  struct Region {
    /// Null if its `if` clause was false.
    const Directive* directive = nullptr;
    Event start{};
    MapperUses mappers{};
    // What `use_device` clauses have replaced.
    std::vector<std::pair<Address, Value>> pointers{};
    std::vector<const Variable*> moved{};
  };

  MapperUses fill_openmp(const Directive& directive, Record& record);
  void fill_openacc(const Directive& directive, Event& event);
  void start_region(const Directive& directive, const Event& start, MapperUses mappers);

  Machine& machine_;
  Mappers mappers_;
  std::vector<Region> regions_;
};

}  // namespace tofrom::scenario
