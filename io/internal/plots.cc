#include "copse/io/internal/plots.h"

#include <algorithm>
#include <cctype>

#include "copse/base/error.h"
#include "copse/io/internal/file.h"

namespace copse::internal {
namespace {

// As experiments/copse_plot/page.py writes them.
constexpr std::string_view kPlotMark =
    R"(<meta name="generator" content="copse-plot">)";
constexpr std::string_view kFigureLink = R"(href="figures/)";

constexpr std::int64_t kMostPageBytes = 16 << 20;

bool IsFigureName(std::string_view name) {
  return (name.ends_with(".png") || name.ends_with(".svg") ||
          name.ends_with(".pdf")) &&
         std::all_of(name.begin(), name.end() - 4, [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '_';
         });
}

}  // namespace

void RemovePlots(const std::filesystem::path& folder) {
  std::string page;
  try {
    page = File(folder / "index.html").Read(0, kMostPageBytes);
  } catch (const InputError&) {
    return;
  }
  if (page.find(kPlotMark) == std::string::npos) return;
  std::error_code ignored;
  const std::filesystem::path figures = folder / "figures";
  // A link would lead out of the folder.
  if (is_directory(symlink_status(figures, ignored))) {
    for (std::size_t at = 0; (at = page.find(kFigureLink, at)) < page.size();) {
      at += kFigureLink.size();
      const std::string name = page.substr(at, page.find('"', at) - at);
      if (IsFigureName(name)) remove(figures / name, ignored);
    }
    remove(figures, ignored);  // Only if it is empty.
  }
  remove(folder / "index.html", ignored);
}

}  // namespace copse::internal
