#include "copse/experiments/internal/digest.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "copse/base/internal/hash.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kSampledValues = 1 << 16;

}  // namespace

Digest Digest::Of(const Context& context, const std::string& name,
                  const void* words, std::int64_t rows, std::int64_t columns,
                  Tolerance tolerance) {
  const std::vector<std::int64_t> offsets = ShareOffsets(context, rows);
  const std::int64_t first = offsets[context.rank()];
  Digest digest{name, offsets.back(), columns, tolerance};
  if (tolerance.relative == 0 && tolerance.absolute == 0) {
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, static_cast<const char*>(words) + i * sizeof(bits),
                  sizeof(bits));
      digest.hash += SplitMix(SplitMix(bits, 0), first * columns + i);
    }
    digest.hash = AllReduce(context, digest.hash);
    return digest;
  }
  const std::int64_t step = digest.rows * columns / kSampledValues + 1;
  for (std::int64_t row = (step - first % step) % step; row < rows;
       row += step) {
    const double* values = static_cast<const double*>(words) + row * columns;
    digest.sample.insert(digest.sample.end(), values, values + columns);
  }
  digest.sample = Gather(context, digest.sample);
  return digest;
}

Digest Digest::Read(Reader& reader) {
  return {
      reader.ReadSized<std::string>(), reader.Read<std::int64_t>(),
      reader.Read<std::int64_t>(),     reader.Read<Tolerance>(),
      reader.Read<std::uint64_t>(),    reader.ReadSized<std::vector<double>>()};
}

void Digest::AppendTo(Bytes& bytes) const {
  AppendSized(bytes, name);
  Concatenate(bytes, Pack(rows, columns, tolerance, hash));
  AppendSized(bytes, sample);
}

bool Digest::Agrees(const Digest& other) const {
  if (name != other.name || rows != other.rows || columns != other.columns ||
      hash != other.hash || sample.size() != other.sample.size()) {
    return false;
  }
  if (sample.empty()) return true;
  const std::int64_t count = std::ssize(sample) / columns;
  Matrix<double> mine = Matrix<double>::Map(sample.data(), count, columns);
  Matrix<double> theirs =
      Matrix<double>::Map(other.sample.data(), count, columns);
  for (std::int64_t i = 0; i < mine.size(); ++i) {
    if (std::isfinite(mine(i)) && std::isfinite(theirs(i))) continue;
    if (mine(i) != theirs(i) && !(std::isnan(mine(i)) && std::isnan(theirs(i))))
      return false;
    mine(i) = theirs(i) = 0;
  }
  const Eigen::ArrayXd lengths = mine.rowwise().norm();
  return ((mine - theirs).rowwise().norm().array() <=
          tolerance.absolute + tolerance.relative * (lengths + lengths.mean()))
      .all();
}

}  // namespace copse::internal
