#include "io/hdf5/isolated.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <granary/error.hpp>
#include <memory>

namespace granary::io {
namespace {

/// What the child sends first: the number of values, or of the characters of its complaint.
struct Head {
  std::size_t values = 0;
  std::size_t characters = 0;
};

void lower(int resource, double most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, static_cast<rlim_t>(most));
  setrlimit(resource, &limit);
}

[[noreturn]] void be_child(std::FILE* pipe, double bytes, std::function<std::vector<double>()> const& read) {
  if (double pages = 0; std::ifstream("/proc/self/statm") >> pages) lower(RLIMIT_AS, pages * getpagesize() + bytes);
  lower(RLIMIT_CPU, 60);
  lower(RLIMIT_CORE, 0);
  for (int const fault : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF})
    std::signal(fault, SIG_DFL);  // not MPI's handlers
  close(STDERR_FILENO);           // what a library says as it crashes is of no use
  std::vector<double> values;
  std::string complaint;
  try {
    values = read();
  } catch (InputError const& error) {
    complaint = error.what();
  } catch (...) {
    _exit(1);
  }
  Head const head{values.size(), complaint.size()};
  std::fwrite(&head, sizeof head, 1, pipe);
  if (!values.empty()) std::fwrite(values.data(), sizeof(double), values.size(), pipe);
  std::fwrite(complaint.data(), 1, complaint.size(), pipe);
  std::fflush(pipe);
  _exit(0);
}

}  // namespace

void allow_next_step(double seconds) {
  itimerval const timer{.it_interval = {},
                        .it_value = {.tv_sec = static_cast<time_t>(std::ceil(seconds)), .tv_usec = 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

std::vector<double> read_isolated(std::string const& path, double bytes,
                                  std::function<std::vector<double>()> const& read) {
  auto const fail = [&] {
    throw ResourceError(path + ": no process can be started to read it: " + std::strerror(errno));
  };
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) fail();
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  Stream from(fdopen(ends[0], "r"), std::fclose);
  Stream to(fdopen(ends[1], "w"), std::fclose);
  pid_t const child = from && to ? fork() : -1;
  if (child < 0) fail();
  if (child == 0) {
    from.reset();
    be_child(to.get(), bytes, read);
  }
  to.reset();

  Head head;
  bool whole = std::fread(&head, sizeof head, 1, from.get()) == 1;
  std::vector<double> values(whole ? head.values : 0);
  std::string complaint(whole ? head.characters : 0, ' ');
  whole = whole &&
          (values.empty() || std::fread(values.data(), sizeof(double), values.size(), from.get()) == values.size()) &&
          std::fread(complaint.data(), 1, complaint.size(), from.get()) == complaint.size();
  from.reset();
  waitpid(child, nullptr, 0);
  if (!whole) throw InputError(path + ": the file is damaged: reading it crashed, or took far too much time or memory");
  if (!complaint.empty()) throw InputError(complaint);
  return values;
}

}  // namespace granary::io
