// Every kind of output, damaged in every place.
#include <granary/io.hpp>

#include "io/results/field_file.hpp"
#include "io/results/input_file.hpp"
#include "io/text/text.hpp"
#include "tests/support.hpp"

namespace granary::test {
namespace {

constexpr std::size_t sector_bytes = 512;

class Damage : public testing::Test {
 protected:
  /// The bytes of the stored outputs and checkpoints of one format, by their names.
  static std::map<std::string, std::string> stored(char const* version) {
    std::map<std::string, std::string> files;
    for (auto const& entry :
         std::filesystem::directory_iterator(std::string(GRANARY_SOURCE_DIR "/tests/program/stored/") + version))
      files[entry.path().filename()] = io::read_bytes(entry.path());
    EXPECT_GE(files.size(), 10U);
    return files;
  }

  static std::string zeroed(std::string bytes, std::size_t first, std::size_t count) {
    count = std::min(count, bytes.size() - first);
    return bytes.replace(first, count, count, '\0');
  }

  static std::string flipped(std::string bytes, std::size_t bit) {
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
    return bytes;
  }

  /// How many refuse the file, of its two readers: as a result, and as an input.
  int refusals(std::string const& bytes) {
    auto const path = folder_.with(bytes, std::to_string(files_++) + ".h5");
    int const count = static_cast<int>(refusal([&] { io::read_results(path); }).starts_with(path)) +
                      static_cast<int>(refusal([&] { io::open_input(path); }).starts_with(path));
    std::filesystem::remove(path);
    return count;
  }

  TemporaryFolder folder_;

 private:
  int files_ = 0;
};

TEST_F(Damage, EachZeroedSectorIsRefused) {
  for (auto const& [name, whole] : stored("2")) {
    ASSERT_EQ(refusals(whole), 0) << name;
    for (std::size_t const size : {sector_bytes, 8 * sector_bytes})
      for (std::size_t first = 0; first < whole.size(); first += size) {
        auto const damaged = zeroed(whole, first, size);
        EXPECT_EQ(refusals(damaged), damaged == whole ? 0 : 2) << name << ", from byte " << first;
      }
  }
}

TEST_F(Damage, FlippedBitsAreRefused) {
  std::mt19937 engine(1);
  for (auto const& [name, whole] : stored("2"))
    for (int trial = 0; trial < 100; ++trial) {
      std::size_t const bit = engine() % (8 * whole.size());
      EXPECT_EQ(refusals(flipped(whole, bit)), 2) << name << ", bit " << bit;
    }
}

TEST_F(Damage, ToTheChecksumsThemselvesIsRefused) {
  auto const whole = stored("2").at("lu.h5");
  for (std::size_t byte = whole.rfind("granary CRC-32"); byte < whole.size(); byte += 3)
    EXPECT_EQ(refusals(flipped(whole, 8 * byte + byte % 8)), 2) << "byte " << byte;
  for (std::size_t const lost : {1, 10, 12, 100, 5000})
    EXPECT_EQ(refusals(whole.substr(0, whole.size() - lost)), 2) << lost << " bytes short";
  EXPECT_EQ(refusals(whole + "more"), 2);
}

TEST_F(Damage, IsFoundInEachPieceOfALargeField) {
  auto const values = random_values(Index{1100} * 1000, 1);
  auto const path = folder_.path("large.h5");
  auto const everything = [](int /*rank*/) { return io::hdf5::Slab{{0, 0}, {1100, 1000}}; };
  io::write_output(
      runtime::Ranks(), path,
      {.results = {{}, "{}", {}}, .fields = {{"u", {1100, 1000}, io::hdf5::Element::f64, everything, values}}});
  auto const whole = io::read_bytes(path);
  auto const pieces = io::checksums_of_untouched(path).value();
  ASSERT_GE(pieces.size(), 4U);
  EXPECT_EQ(io::open_input(path)["u"].read(), values);
  for (auto const& piece : pieces) EXPECT_EQ(refusals(flipped(whole, 8 * (piece.offset + piece.bytes) - 1)), 2);
}

// Format 1 has no checksums. Zeros in its heap of text make HDF5 loop for ever.
TEST_F(Damage, ToFormat1IsRefusedWhereHdf5CannotReadIt) {
  auto const whole = stored("1").at("lu.h5");
  ASSERT_EQ(refusals(whole), 0);
  auto const looping = folder_.with(zeroed(whole, whole.find("GCOL") + 16, sector_bytes));
  EXPECT_THAT(refusal([&] { io::read_results(looping); }), HasSubstr("the file is damaged"));
  EXPECT_EQ(refusals(zeroed(whole, whole.rfind("OHDR"), sector_bytes)), 2);
}

}  // namespace
}  // namespace granary::test
