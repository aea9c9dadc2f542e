#include "apps/python/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pybind11/stl.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/python/arrays.hpp"
#include "apps/python/records.hpp"

namespace granary::python {
namespace {

namespace py = pybind11;

std::string long_name_of(app::Flag const& flag) {
  return flag.names.substr(flag.names.rfind(',') + 1);
}

std::string keyword_of(app::Flag const& flag) {
  std::string keyword = long_name_of(flag);
  keyword.erase(0, keyword.find_first_not_of('-'));
  std::replace(keyword.begin(), keyword.end(), '-', '_');
  return keyword;
}

std::unique_ptr<app::Kernel> command_called(std::string const& name) {
  for (auto& kernel : app::all_kernels())
    if (kernel->about().name == name) return std::move(kernel);
  throw InputError("there is no command " + name);
}

void set_flag(app::Flag const& flag, std::vector<std::string> const& words) {
  io::about(keyword_of(flag), [&] {
    if (flag.most_words == 0 && !words.empty()) throw InputError("True or False is wanted");
    if (std::ssize(words) < flag.least_words || std::ssize(words) > flag.most_words)
      throw InputError(fmt::format("found {} values, but {} is wanted", words.size(), flag.value));
    flag.take(words);
  });
}

std::unique_ptr<app::Kernel> command_with(std::string const& name, Keywords const& keywords) {
  auto command = command_called(name);
  std::map<std::string, app::Flag> flags;
  for (auto& flag : command->flags()) flags.emplace(keyword_of(flag), std::move(flag));
  for (auto const& [keyword, words] : keywords) set_flag(flags.at(keyword), words);
  return command;
}

std::string description_of(std::string const& command, Keywords const& keywords) {
  std::string text = "Python: " + command;
  for (auto const& [keyword, words] : keywords)
    text += fmt::format(" {}{}{}", keyword, words.empty() ? "" : "=", fmt::join(words, ","));
  return text;
}

}  // namespace

std::vector<std::string> keywords_of(std::string const& command) {
  std::vector<std::string> keywords;
  for (auto const kernel = command_called(command); auto const& flag : kernel->flags())
    keywords.push_back(keyword_of(flag));
  return keywords;
}

Engine::Engine(std::string const& command, Keywords const& keywords) {
  py::gil_scoped_release const others_may_run;
  state_ = new State{app::Machine(command_with(command, keywords)->kokkos_settings())};
}

py::dict Engine::run(std::string const& command, Keywords const& keywords, py::dict const& arrays, Index memory,
                     Cancellation const& cancellation) {
  app::Call call{{}, description_of(command, keywords), cancellation.is_set};
  for (auto const& [key, source] : arrays) call.arrays[py::str(key)] = borrow(py::str(key), source);
  if (memory != 0) call.memory = &state_->memories[memory];
  app::Reply reply;
  try {
    py::gil_scoped_release const others_may_run;
    reply = command_with(command, keywords)->call(state_->machine, call);
  } catch (app::Cancelled const&) {
    throw std::runtime_error("the call was cancelled");
  }
  py::dict result = record_of(reply.record, reply.answer, reply.text);
  result["status"] = static_cast<int>(reply.status);
  result["notices"] = texts_of(reply.notices);
  result["arrays"] = reply.products.arrays;
  result["details"] = value_of(reply.products.details);
  return result;
}

void Engine::forget(Index memory) {
  if (state_ != nullptr) state_->memories.erase(memory);
}

void Engine::stop() {
  delete std::exchange(state_, nullptr);
}

}  // namespace granary::python
