#include "traces/names/kernel.h"

#include <dwarf.h>

#include "engine/address.h"
#include "traces/names/unit.h"

namespace tofrom::names {
namespace {

void add_item_names(Dwarf_Die parameter, Kernel& kernel) {
  Dwarf_Die type = parameter;
  for (int steps = 0; steps < 2; ++steps) {
    if (!follow(type, DW_AT_type, type) || dwarf_peel_type(&type, &type) != 0) return;
  }
  for_each_child(type, [&](Dwarf_Die member) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset) ==
        0) {
      kernel.item_names.emplace(offset / pointer_bytes, name_of(member));
    }
  });
}

void add_variables(Dwarf_Die block, Kernel& kernel) {
  for_each_child(block, [&](Dwarf_Die child) {
    const std::string_view name = name_of(child);
    if (dwarf_tag(&child) == DW_TAG_formal_parameter) add_item_names(child, kernel);
    if (dwarf_tag(&child) == DW_TAG_lexical_block) add_variables(child, kernel);
    if (dwarf_tag(&child) == DW_TAG_variable && !name.empty()) {
      kernel.variables.push_back(name.substr(0, name.find('.')));
    }
  });
}

}  // namespace

Kernel describe_kernel(AddressSpace& space, std::uint64_t function) {
  Kernel kernel;
  Module* module = space.module_at(function);
  if (module == nullptr) return kernel;
  const std::uint64_t code = function - module->load_bias();
  const Unit* unit = module->file().unit_at(code);
  const std::vector<Dwarf_Die> blocks =
      unit != nullptr ? unit->blocks_at(code) : std::vector<Dwarf_Die>();
  if (blocks.empty()) return kernel;
  const Dwarf_Die body = unit->frame_owner(blocks.back());
  add_variables(body, kernel);
  if (Dwarf_Die origin; follow(body, DW_AT_abstract_origin, origin)) add_variables(origin, kernel);
  for (const auto& [index, name] : kernel.item_names) {
    kernel.variables.push_back(name.substr(0, name.find('.')));
  }
  return kernel;
}

}  // namespace tofrom::names
