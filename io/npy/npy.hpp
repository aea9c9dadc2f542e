// NumPy's .npy files of real numbers, in versions 1 to 3 of the format.
#pragma once

#include <fstream>
#include <granary/index.hpp>
#include <span>
#include <string>
#include <vector>

namespace granary::io {

/// By its first bytes. Throws InputError for an .npz archive, and for a file that is only named .npy.
bool is_npy(std::string const& path);

/// All its failures are InputErrors that name the file.
class NpyFile {
 public:
  /// Reads the header, and makes sure that all values are there.
  explicit NpyFile(std::string path);

  [[nodiscard]] std::vector<Index> const& shape() const { return shape_; }
  /// Whether the first index changes fastest.
  [[nodiscard]] bool is_column_major() const { return is_column_major_; }
  /// From the value `first` on, in the file's order. NaN and infinity are refused if they must be `finite`.
  void read(Index first, std::span<double> values, bool finite = true);

  /// As in "[3, 7]".
  [[nodiscard]] std::string place_of(Index value) const;
  [[noreturn]] void fail(std::string const& why) const;

 private:
  void read_header(std::string_view header);
  void read_type(std::string_view type);

  std::string path_;
  std::ifstream file_;
  std::vector<Index> shape_;
  bool is_column_major_ = false;
  bool swaps_bytes_ = false;
  Index value_bytes_ = 0;
  double (*convert_)(char const*) = nullptr;
  Index data_start_ = 0;
  std::vector<char> bytes_;
};

/// What comes before the values, for f64.
std::string npy_header(std::vector<Index> const& shape, bool is_column_major);
/// The whole file, for f64 values in column-major order.
std::string npy_bytes(std::vector<Index> const& shape, std::span<double const> values);

}  // namespace granary::io
