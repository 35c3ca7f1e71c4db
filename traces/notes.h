#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace tofrom {

/// Messages for the user, each kept once however many processes give cause for it.
class Notes {
 public:
  /// An empty message is none.
  void add(std::string message) {
    if (!message.empty() && std::find(begin(), end(), message) == end()) {
      messages_.push_back(std::move(message));
    }
  }

  template <class Predicate>
  void remove_if(Predicate goes) {
    std::erase_if(messages_, goes);
  }

  bool empty() const { return messages_.empty(); }
  std::vector<std::string>::const_iterator begin() const { return messages_.begin(); }
  std::vector<std::string>::const_iterator end() const { return messages_.end(); }

 private:
  std::vector<std::string> messages_;
};

}  // namespace tofrom
