// Objects in order of address, with no allocation.
#pragma once

#include <boost/intrusive/set.hpp>

#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

using Link =
    boost::intrusive::set_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>,
                                      boost::intrusive::optimize_size<true>>;

/// The objects' extents must not overlap.
template <class T, Extent T::* extent, Link T::* link>
class Ordered {
 public:
  void add(T& object) { set_.insert(object); }
  void remove(T& object) { set_.erase(set_.iterator_to(object)); }

  /// The lowest that overlaps `wanted`, or null.
  T* first_in(Extent wanted) {
    const auto found = set_.upper_bound(wanted.begin);
    return found != set_.end() && ((*found).*extent).overlaps(wanted) ? &*found : nullptr;
  }
  T* holding(uint64_t address) { return first_in(Extent::of(address, 1)); }

  /// `visit` may remove the object that it is given.
  template <class Visit>
  void for_each_in(Extent wanted, Visit visit) {
    while (T* object = wanted.empty() ? nullptr : first_in(wanted)) {
      wanted.begin = (object->*extent).end;
      visit(*object);
    }
  }

 private:
  struct End {
    using type = uint64_t;
    const uint64_t& operator()(const T& object) const { return (object.*extent).end; }
  };

  boost::intrusive::multiset<T, boost::intrusive::member_hook<T, Link, link>,
                             boost::intrusive::key_of_value<End>>
      set_;
};

}  // namespace tofrom::recorder::contents
