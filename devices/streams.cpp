#include "devices/streams.h"

#include <algorithm>

namespace tofrom::devices {

Streams::Stream& Streams::open(int card) {
  return streams_.emplace_back(Stream{device_.open_stream(card), card});
}

// It counts before the call, which may fail half way.
void Streams::count_step(Stream& stream) {
  if (!stream.is_busy()) busy_.push_back(&stream);
  ++stream.issued;
}

void Streams::copy(Stream& stream, Direction direction, Byte* to, const Byte* from,
                   std::uint64_t bytes) {
  follow(stream, Span::at(to, bytes));
  const bool follows_write = follow(stream, Span::at(from, bytes));
  count_step(stream);
  ++calls_.copies;
  device_.copy(stream.handle, direction, to, from, bytes);
  note(stream, Span::at(to, bytes), true);
  note(stream, Span::at(from, bytes), follows_write);
}

void Streams::fill(Stream& stream, Byte* to, Byte value, std::uint64_t bytes) {
  follow(stream, Span::at(to, bytes));
  count_step(stream);
  ++calls_.copies;
  device_.fill(stream.handle, to, value, bytes);
  note(stream, Span::at(to, bytes), true);
}

void Streams::launch(Stream& stream, const Task* tasks, std::uint32_t count, unsigned levels) {
  count_step(stream);
  ++calls_.launches;
  device_.launch(stream.handle, tasks, count, levels);
}

bool Streams::follow(Stream& stream, Span span) {
  bool is_written = false;
  uses_.for_each(span, [&](Span /*part*/, const Use& use) {
    is_written |= use.is_written && !use.is_done();
    follow_step(stream, *use.stream, use.step);
  });
  return is_written;
}

void Streams::note(Stream& stream, Span span, bool is_written) {
  uses_.set(span, {&stream, stream.issued, is_written});
}

void Streams::follow_step(Stream& stream, Stream& other, std::uint64_t step) {
  if (&other == &stream || step <= other.done || step <= stream.follows[&other]) return;
  if (other.marks.empty() || other.marks.back().first < step) mark(other);
  const auto [marked, at] = *std::partition_point(
      other.marks.begin(), other.marks.end(), [&](const auto& each) { return each.first < step; });
  stream.follows[&other] = marked;
  count_step(stream);
  ++calls_.events;
  device_.wait(stream.handle, at);
}

bool Streams::may_need_to_follow(const Stream& stream) const {
  return std::any_of(busy_.begin(), busy_.end(), [&](Stream* other) {
    const auto followed = stream.follows.find(other);
    return other != &stream &&
           (followed == stream.follows.end() || followed->second != other->issued);
  });
}

void Streams::mark(Stream& stream) {
  std::vector<Device::Mark>& spare = spare_marks_[stream.card];
  if (spare.empty()) spare.push_back(device_.new_mark(stream.card));
  stream.marks.emplace_back(stream.issued, spare.back());
  spare.pop_back();
  ++marks_in_use_;
  device_.set_mark(stream.handle, stream.marks.back().second);
}

bool Streams::is_in_use(Span span, bool for_writing) const {
  bool is_used = false;
  uses_.for_each(span, [&](Span /*part*/, const Use& use) {
    is_used |= !use.is_done() && (for_writing || use.is_written);
  });
  return is_used;
}

void Streams::await(Span span, bool for_writing) {
  std::vector<Stream*> users;
  uses_.for_each(span, [&](Span /*part*/, const Use& use) {
    if (!use.is_done() && (for_writing || use.is_written)) users.push_back(use.stream);
  });
  for (Stream* user : users) await(*user);
}

void Streams::await(Stream& stream) {
  if (!stream.is_busy()) return;
  ++calls_.waits;
  device_.await(stream.handle);
  note_done(stream, stream.issued);
  for (const auto& [other, step] : stream.follows) note_done(*other, step);
  if (is_idle()) uses_.clear();
}

void Streams::note_done(Stream& stream, std::uint64_t step) {
  if (step <= stream.done) return;
  stream.done = step;
  if (stream.is_busy()) return;
  std::erase(busy_, &stream);
  for (const auto& [marked, mark] : stream.marks) spare_marks_[stream.card].push_back(mark);
  marks_in_use_ -= stream.marks.size();
  stream.marks.clear();
}

void Streams::await_all() {
  while (!busy_.empty()) await(*busy_.back());
}

void Streams::abandon() noexcept {
  for (const Stream* stream : busy_) {
    try {
      device_.await(stream->handle);
    } catch (const DeviceError&) {
      continue;  // The first failure is on its way to the user.
    }
  }
}

}  // namespace tofrom::devices
