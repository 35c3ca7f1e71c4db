// An item that finds its data present, with `Blocks::per_construct`.
#include "engine/step.h"

namespace tofrom {

// An implicit item may enclose its entry, but nothing may overlap one end of it.
bool Step::use_present(const Item& item, Entry& entry, bool uploads) {
  const Range range = item.storage();
  const bool fits = range.begin >= entry.host.begin && range.end() <= entry.host.end();
  if (is_unknown_presence(item)) [[unlikely]]
    return abort(Reason::unknown_clause, range, item.name);
  if (!fits || has(item.type, MapType::fresh)) [[unlikely]] {
    if (has(item.type, MapType::fresh)) return abort(Reason::already_mapped, range, item.name);
    const bool encloses = range.begin <= entry.host.begin && range.end() >= entry.host.end();
    if (!encloses || !serves(item, Overlap::extends_after))
      return abort(Reason::extension, range, item.name);
  }
  retain(entry, item, range, fits ? Reason::already_present : Reason::partly_present_implicit);
  if (uploads || has_all(item.type, MapType::to | MapType::always)) {
    apart().upload_again(item, entry);
  } else {
    explain(EffectKind::skip_to_device,
            has(item.type, MapType::to) ? Reason::already_present : Reason::not_asked_for, range,
            item.name, entry);
  }
  return true;
}

// Unlike the other copies, this one goes word by word in OpenACC too.
void Step::upload_again(const Item& item, Entry& entry) {
  if (entry.has_shadows) {
    copy_by_word(MapType::to, item.name, entry, item.range(), item.begin);
  } else {
    upload(has(item.type, MapType::always) ? Reason::always_modifier : Reason::descriptor_changed,
           item.range(), item.name, entry.device_address(item.begin));
  }
}

}  // namespace tofrom
