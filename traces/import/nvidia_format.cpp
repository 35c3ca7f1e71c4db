// NV_ACC_NOTIFY. Each line has its own place, and none has a host address.
#include <optional>

#include "traces/import/formats.h"

namespace tofrom::logs {
namespace {

class NvidiaParser final : public Parser {
 public:
  using Parser::Parser;

  Verdict read(std::string_view text) override {
    Scanner line(text);
    const std::string_view before = line.until(" CUDA ");
    if (line.has_failed()) return read_boundary(text);
    const auto verb_is = [&, verb = before.substr(0, before.find_last_not_of(' ') + 1)](
                             std::string_view word) { return verb.ends_with(word); };
    if (line.skip("kernel") && verb_is("launch")) return read_launch(line);
    if (!line.skip("data")) return Verdict::foreign;
    if (verb_is("upload")) return read_copy(line, FactKind::upload);
    if (verb_is("download")) return read_copy(line, FactKind::download);
    if (verb_is("create")) return read_creation(line);
    if (verb_is("delete")) return read_removal(line);
    // `alloc` and `free` are the work of the runtime's pool of memory.
    if (!verb_is("alloc")) return verb_is("free") ? Verdict::understood : Verdict::foreign;
    const Address block = line.after("devaddr=").address();
    if (created_) created_->device_address = block;
    return line.has_failed() ? Verdict::damaged : Verdict::understood;
  }

  bool finish() override {
    release_creation();
    return true;
  }

 private:
  /// `Enter`, `Leave` and waits.
  Verdict read_boundary(std::string_view text) {
    Scanner line(text);
    if (!line.seek(" threadid=")) return Verdict::foreign;
    release_creation();
    site_ = {};
    return Verdict::understood;
  }

  // `file=heat.c function=step line=41 device=0`
  Fact take_site(Scanner& line, FactKind kind) {
    const std::string_view place = line.after("file=").until(" device=");
    Fact fact{.kind = kind, .lacks_address = true, .names_item = true, .device = line.device()};
    if (line.has_failed()) return fact;
    fact.site = out.words.site(place, [&] {
      Scanner parts(place);
      const std::string file(parts.until(" function="));
      const std::string function(parts.until(" line="));
      return Symbol{function, file, parts.number<std::uint32_t>()};
    });
    out.shown |= Gap::lines;
    return fact;
  }

  /// Another line is another directive.
  void come_to(const Fact& fact) {
    release_creation();
    if (std::exchange(site_, fact.site) != fact.site)
      out.facts.push_back({.kind = FactKind::heading, .device = fact.device, .site = fact.site});
  }

  Verdict read_launch(Scanner& line) {
    const Fact fact = take_site(line, FactKind::launch);
    release_creation();
    site_ = {};
    return out.add(fact, line);
  }

  Verdict read_copy(Scanner& line, FactKind kind) {
    Fact fact = take_site(line, kind);
    const std::string_view name =
        line.seek(" variable=") ? line.rest().substr(0, line.rest().rfind(" bytes=")) : "";
    line.skip(name);
    fact.host.bytes = line.after("bytes=").number();
    if (line.has_failed()) return Verdict::damaged;
    fact.name = out.words.name(name);
    fact.is_of_item = true;
    if (kind == FactKind::upload && created_ && created_->host.bytes == fact.host.bytes)
      created_->name = fact.name;
    come_to(fact);
    downloaded_ = kind == FactKind::download ? fact.name : NameId::none;
    return out.add(fact, line);
  }

  Verdict read_creation(Scanner& line) {
    const std::uint64_t bytes = line.after("bytes=").number();
    Fact fact = take_site(line, FactKind::create);
    if (line.has_failed()) return Verdict::damaged;
    fact.host.bytes = bytes;
    come_to(fact);
    if (bytes != 0) created_ = fact;
    return Verdict::understood;
  }

  Verdict read_removal(Scanner& line) {
    const Address block = line.after("devaddr=").address();
    const std::uint64_t bytes = line.after("bytes=").number();
    Fact fact = take_site(line, FactKind::remove);
    if (line.has_failed()) return Verdict::damaged;
    fact.host.bytes = bytes;
    fact.device_address = block;
    fact.name = std::exchange(downloaded_, NameId::none);
    come_to(fact);
    return out.add(fact, line);
  }

  void release_creation() {
    if (created_) out.facts.push_back(*created_);
    created_.reset();
  }

  SiteId site_{};
  /// Only the lines that follow give its block and its name.
  std::optional<Fact> created_;
  NameId downloaded_{};
};

}  // namespace

const Format nvidia_format{"nvidia", "NV_ACC_NOTIFY", "nvidia", parser_of<NvidiaParser>};

}  // namespace tofrom::logs
