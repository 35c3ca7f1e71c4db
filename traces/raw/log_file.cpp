#include "traces/raw/log_file.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "traces/llvm_decoder.h"
#include "traces/words.h"

namespace tofrom::raw {
namespace {

// A killed job leaves logs, which every later release must read. Another layout needs another
// `magic`, and this one's reader kept beside it.
static_assert(sizeof(Header) == 12680 && sizeof(Checkpoint) == 48 && sizeof(Segment) == 24 &&
              sizeof(Prefix) == 8 && sizeof(Definition) == 24 && sizeof(Begin) == 72 &&
              sizeof(Item) == 48 && sizeof(Value) == 16 && sizeof(Operation) == 48 &&
              sizeof(Evidence) == 40);
static_assert(Kind::evidence_between_calls == Kind{20});

template <std::size_t size>
std::string text_of(const char (&field)[size]) {
  return {field, strnlen(field, size)};
}

}  // namespace

LogFile::LogFile(const std::filesystem::path& path, bool owned)
    : file_(path, owned ? O_RDWR : O_RDONLY), owned_(owned) {}

bool LogFile::is_ready() {
  // The magic number is written last, so it is read first.
  std::uint64_t found = 0;
  file_.read_at(0, bytes_of(found));
  if (found == 0) return false;
  if (found != magic) {
    throw Error("{} is damaged, or is the log of a newer release, whose 'tofrom convert' reads it",
                name());
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  if (file_.read_at(0, bytes_of(*header_)) < sizeof(Header)) return false;
  // The parent may have been writing a checkpoint.
  if (header_->checkpoint.sum != header_->checkpoint.right_sum())
    file_.read_at(0, bytes_of(*header_));
  if (header_->sum != header_->right_sum() ||
      header_->checkpoint.sum != header_->checkpoint.right_sum() ||
      std::popcount(static_cast<std::uint32_t>(header_->state)) % 2 != 0 ||
      header_->runtime.truth > Truth::counts || header_->truth_asked > Truth::counts ||
      header_->contents > Contents::accesses) {
    throw Error("{} is damaged: its header is not valid", name());
  }
  return true;
}

Process LogFile::process() const {
  const Header& header = *header_;
  Process process;
  process.library = text_of(header.library);
  const char* family = header.runtime.family == Family::gcc ? "gcc" : "llvm";
  process.runtime = header.runtime.release != 0
                        ? fmt::format("{}-{}", family, header.runtime.release)
                        : llvm::runtime_of_library(process.library);
  process.host_fallback = header.runtime.falls_back != 0;
  process.program = text_of(header.program);
  process.host = text_of(header.host);
  process.pid = static_cast<std::uint32_t>(header.pid);
  process.rank = text_of(header.rank);
  process.ranks = to_number<std::uint32_t>(text_of(header.ranks)).value_or(0);
  process.started_us = header.started_us;
  process.truth = header.runtime.truth;
  if (header.truth_asked != process.truth) process.truth_asked = header.truth_asked;
  process.contents = header.contents;
  process.forked_from = Address{header.forked_from};
  const std::string environment = text_of(header.environment);
  for (const absl::string_view line : absl::StrSplit(environment, '\n', absl::SkipEmpty())) {
    process.environment.insert(
        std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits('=', 1))));
  }
  return process;
}

Ending LogFile::ending() {
  if (!is_ready()) return {Ending::How::cut};
  if (header_->failure != 0) {
    return {Ending::How::recorder_failed, static_cast<std::uint32_t>(header_->failure)};
  }
  if (is_cut_) return {Ending::How::cut};
  if (header_->state == State::stopped) return {Ending::How::stopped};
  if (header_->state == State::exited) return {Ending::How::exited};
  return {header_->state == State::replaced ? Ending::How::replaced : Ending::How::vanished};
}

void LogFile::Unmap::operator()(const char* segment) const {
  munmap(const_cast<char*>(segment), segment_bytes);
}

bool LogFile::find_first_segments() {
  const std::uint64_t first = std::max<std::uint64_t>(header_->checkpoint.resume.sequence, 1);
  std::deque<Known> found;
  Segment segment{};
  for (std::uint32_t index = 0;
       file_.read_at(segment_offset(index), bytes_of(segment)) == sizeof segment; ++index) {
    if (segment.in_use != 0 &&
        (segment.sequence == first || (segment.sequence < first && segment.has_definitions != 0))) {
      found.push_back({segment.sequence, index});
    }
  }
  std::sort(found.begin(), found.end(), [](Known a, Known b) { return a.sequence < b.sequence; });
  is_cut_ = found.empty() || found.back().sequence != first;
  is_cut_ |= found.size() != header_->checkpoint.kept_segments + std::size_t{1};
  if (!is_cut_) first_segments_ = std::move(found);
  return !is_cut_;
}

// A segment is read only as far as the file goes, in case someone has cut it.
bool LogFile::enter(std::uint32_t index) {
  const std::uint64_t start = segment_offset(index);
  const std::uint64_t size = file_.size();
  is_cut_ = size < start + sizeof(Segment);
  if (is_cut_) return false;
  void* memory = mmap(nullptr, segment_bytes, PROT_READ, MAP_SHARED | MAP_POPULATE,
                      file_.descriptor(), static_cast<off_t>(start));
  if (memory == MAP_FAILED) throw system_failure("map", name());
  mapped_.reset(static_cast<const char*>(memory));
  if (segment().sequence <= sequence_) throw Error("its segments are out of order");
  index_ = index;
  sequence_ = segment().sequence;
  sum_ = sum_of_words(&sequence_, sizeof sequence_);
  committed_ = offset_ = sizeof(Segment);
  available_ = std::min<std::uint64_t>(size - start, segment_bytes);
  return true;
}

// What a cut has left of a segment cannot be checked.
bool LogFile::take_commit() {
  Commit commit{};
  __atomic_load(&segment().commit, &commit, __ATOMIC_ACQUIRE);
  const std::uint64_t used = commit.used;
  if (used > segment_bytes || used < committed_ || used % sizeof(Prefix) != 0)
    throw Error("a segment's length is wrong");
  const bool is_full = commit.is_full != 0;
  if (used <= available_) {
    sum_ += sum_of_words(mapped_.get() + committed_, used - committed_);
    if (commit.sum != Commit::of(used, is_full, sum_ + (is_full ? segment().next : 0)).sum)
      throw Error("a segment's checksum is wrong");
  }
  committed_ = used;
  return is_full;
}

bool LogFile::move_on() {
  if (mapped_ == nullptr && first_segments_.empty() && !find_first_segments()) return false;
  if (mapped_ != nullptr) {
    const bool is_full = take_commit();
    if (committed_ > offset_) return true;
    if (first_segments_.empty()) {
      if (!is_full) return false;
      const Known finished{sequence_, index_};
      const bool is_needed = segment().has_definitions != 0;
      if (!enter(segment().next)) return false;
      if (sequence_ != finished.sequence + 1) throw Error("a segment is missing");
      if (owned_) (is_needed ? kept_ : releasable_).push_back(finished);
      return true;
    }
  }
  const std::uint32_t index = first_segments_.front().index;
  first_segments_.pop_front();
  return enter(index);
}

std::optional<Part> LogFile::next() {
  while (offset_ == committed_) {
    if (!move_on()) return std::nullopt;
  }
  Prefix prefix{};
  const bool has_prefix = offset_ + sizeof prefix <= available_;
  if (has_prefix) std::memcpy(&prefix, mapped_.get() + offset_, sizeof prefix);
  const std::size_t bytes = record_bytes(prefix.bytes);
  if (offset_ + bytes > committed_) throw Error("a record is longer than its segment");
  is_cut_ = offset_ + bytes > available_;
  if (is_cut_) return std::nullopt;
  const Part part{prefix.kind,
                  prefix.thread,
                  position(),
                  {mapped_.get() + offset_ + sizeof prefix, prefix.bytes}};
  offset_ += bytes;
  bytes_read_ += bytes;
  return part;
}

void LogFile::save(Checkpoint checkpoint) {
  const auto later =
      std::ranges::lower_bound(kept_, checkpoint.resume.sequence, {}, &Known::sequence);
  checkpoint.kept_segments = static_cast<std::uint32_t>(later - kept_.begin());
  checkpoint.sum = checkpoint.right_sum();
  file_.write_at(offsetof(Header, checkpoint), bytes_of(checkpoint));
  for (; !releasable_.empty() && releasable_.front().sequence < checkpoint.resume.sequence;
       releasable_.pop_front()) {
    const std::uint32_t index = releasable_.front().index;
    if (index < reusable_segments) {
      const std::uint8_t unused = 0;
      file_.write_at(segment_offset(index) + offsetof(Segment, in_use), bytes_of(unused));
    } else {
      // Where the file system cannot do this, the space comes back when the log is finished.
      fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(segment_offset(index)), segment_bytes);
    }
  }
}

}  // namespace tofrom::raw
