#include "erased_emitter.h"

#include <utility>

#include "reference/12_stampede/emitter.h"

namespace course {
namespace {

using Real = Emitter<ErasedArguments>;

Real& real(std::any& emitter) {
  return emitter.has_value() ? std::any_cast<Real&>(emitter) : emitter.emplace<Real>();
}

}  // namespace

std::uint64_t ErasedEmitter::on(const std::string& event, Listener listener) {
  return std::to_underlying(real(emitter_).on(event, std::move(listener)));
}

std::uint64_t ErasedEmitter::once(const std::string& event, Listener listener) {
  return std::to_underlying(real(emitter_).once(event, std::move(listener)));
}

bool ErasedEmitter::off(const std::string& event, std::uint64_t id) {
  return real(emitter_).off(event, Real::Id{id});
}

std::size_t ErasedEmitter::emit(const std::string& event, ErasedArguments arguments) {
  return real(emitter_).emit(event, arguments);
}

std::size_t ErasedEmitter::listener_count(const std::string& event) const {
  return emitter_.has_value() ? std::any_cast<const Real&>(emitter_).listener_count(event) : 0;
}

}  // namespace course
