#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "replay/diff/cases.h"
#include "replay/diff/entries.h"
#include "replay/wording.h"

namespace tofrom {
namespace diff {
namespace {

using Tree = boost::property_tree::ptree;

/// The writer escapes markup, but XML has no way at all to hold these, or bytes that are not UTF-8.
std::string fit_for_xml(const std::string& text) {
  std::u32string characters = boost::locale::conv::utf_to_utf<char32_t>(text);
  std::erase_if(characters, [](char32_t c) {
    return (c < U' ' && c != U'\n') || c == U'\xfffe' || c == U'\xffff';
  });
  return boost::locale::conv::utf_to_utf<char>(characters);
}

template <class Value>
void set_attribute(Tree& element, const char* name, const Value& value) {
  element.put(std::string("<xmlattr>.") + name, fit_for_xml(fmt::format("{}", value)));
}

void count_tests(Tree& element, const std::array<std::size_t, 3>& counts) {
  set_attribute(element, "tests", counts[0]);
  set_attribute(element, "failures", counts[1]);
  set_attribute(element, "errors", counts[2]);
}

class Suite {
 public:
  Suite(Tree& suites, const DiffCase& each) : suite_(suites.add_child("testsuite", {})) {
    name_ = printable(each.name.empty() && each.comparison ? each.comparison->sides[1].trace
                                                           : each.name);
    set_attribute(suite_, "name", name_);
  }

  /// Returns how many tests, failures and errors it has.
  std::array<std::size_t, 3> fill(const DiffCase& each, const Gate& gate) && {
    if (!each.comparison) {
      fail(add_test("is compared"), each.is_unreadable, "trace", printable(each.problem), {});
    } else if (each.is_same()) {
      add_test("is the same");
    } else {
      const Severity failing = failing_severity(*each.comparison, gate);
      for (const Differences& entry : by_line(*each.comparison))
        add_entry(entry, *each.comparison, failing);
    }
    if (each.comparison && !each.comparison->notes.empty()) {
      std::string notes;
      for (const std::string& note : each.comparison->notes)
        notes += "note: " + printable(note) + '\n';
      suite_.add("system-out", fit_for_xml(notes));
    }
    count_tests(suite_, counts_);
    return counts_;
  }

 private:
  Tree& add_test(const std::string& name) {
    ++counts_[0];
    Tree& test = suite_.add_child("testcase", {});
    set_attribute(test, "classname", name_);
    set_attribute(test, "name", name);
    return test;
  }

  void fail(Tree& test, bool is_error, std::string_view type, const std::string& message,
            const std::string& details) {
    ++counts_[is_error ? 2 : 1];
    Tree& failure = test.add(is_error ? "error" : "failure", fit_for_xml(details));
    set_attribute(failure, "type", type);
    set_attribute(failure, "message", message);
  }

  void add_entry(const Differences& entry, const Comparison& comparison, Severity failing) {
    const Difference& worst = worst_of(entry);
    const std::string place = location_of(worst);
    Tree& test = add_test(worst.variable.empty() ? place : place + ' ' + printable(worst.variable));
    if (const Symbol site = worst.site(); site.line != 0 && site.offset == 0) {
      set_attribute(test, "file", printable(site.file));
      set_attribute(test, "line", site.line);
    }
    const Cause cause = cause_of(entry);
    const std::string message = message_of(entry) + tag_of(cause);
    std::string details = fmt::format("{}: {}: {}\n", place, word_for(worst.severity), message);
    for (const std::string& reason : worst.reasons) details += reason + '\n';
    for (const std::string& sentence : sentences_for(cause, comparison)) details += sentence + '\n';
    if (worst.severity <= failing) {
      fail(test, false, word_for(worst.severity), message, details);
    } else {
      test.add("system-out", fit_for_xml(details));
    }
  }

  Tree& suite_;
  std::string name_;
  std::array<std::size_t, 3> counts_{};
};

}  // namespace
}  // namespace diff

std::string diff_junit(std::span<const DiffCase> cases, const Gate& gate) {
  diff::Tree document;
  diff::Tree& suites = document.add_child("testsuites", {});
  diff::set_attribute(suites, "name", "tofrom diff");
  std::array<std::size_t, 3> counts{};
  for (const DiffCase& each : cases) {
    const std::array<std::size_t, 3> own = diff::Suite(suites, each).fill(each, gate);
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += own[i];
  }
  diff::count_tests(suites, counts);
  std::ostringstream out;
  boost::property_tree::write_xml(
      out, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return out.str();
}

}  // namespace tofrom
