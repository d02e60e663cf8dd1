#include "console/bundle.hpp"

// The bytes of a file in the folder WAYBILL_BUNDLE, between two symbols.
#define WAYBILL_EMBED(symbol, file)                                     \
  asm(".pushsection .rodata\n" #symbol                                  \
      "_begin:\n"                                                       \
      ".incbin \"" WAYBILL_BUNDLE "/" file "\"\n" #symbol               \
      "_end:\n"                                                         \
      ".popsection");                                                   \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##_begin[]; \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##_end[];   \
  static std::string_view symbol() {                                    \
    return {symbol##_begin, symbol##_end};                              \
  }

// NOLINTBEGIN(*-avoid-c-arrays, *-array-to-pointer-decay): the assembler knows no other kind
WAYBILL_EMBED(page, "index.html")
WAYBILL_EMBED(page_gzipped, "index.html.gz")
WAYBILL_EMBED(script, "console.js")
WAYBILL_EMBED(script_gzipped, "console.js.gz")
WAYBILL_EMBED(styles, "console.css")
WAYBILL_EMBED(styles_gzipped, "console.css.gz")
WAYBILL_EMBED(icon, "icon.svg")
WAYBILL_EMBED(icon_gzipped, "icon.svg.gz")
// NOLINTEND(*-avoid-c-arrays, *-array-to-pointer-decay)

namespace waybill::console {

std::optional<File> find_file(std::string_view name) {
  if (name == "index.html") {
    return File{"text/html; charset=utf-8", page(), page_gzipped()};
  }
  if (name == "console.js") {
    return File{"text/javascript; charset=utf-8", script(), script_gzipped()};
  }
  if (name == "console.css") {
    return File{"text/css; charset=utf-8", styles(), styles_gzipped()};
  }
  if (name == "icon.svg") {
    return File{"image/svg+xml", icon(), icon_gzipped()};
  }
  return std::nullopt;
}

}  // namespace waybill::console
