#include "labs/common/program.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <exception>
#include <span>

namespace course {
namespace {

bool parse_number(std::string_view text, auto& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

bool parse_option(std::string_view name, std::string_view value, Options& options) {
  if (name == "--model" || name == "--site") {
    (name == "--model" ? options.model : options.site) = value;
    return true;
  }
  return (name == "--port" && parse_number(value, options.port)) ||
         (name == "--threads" && parse_number(value, options.threads)) ||
         (name == "--backend" && parse_number(value, options.backend)) ||
         (name == "--handshake-ms" && parse_number(value, options.handshake_ms)) ||
         (name == "--closing-ms" && parse_number(value, options.closing_ms)) ||
         (name == "--heartbeat-ms" && parse_number(value, options.heartbeat_ms));
}

bool parse(std::span<char*> arguments, Options& options) {
  while (arguments.size() >= 2 && parse_option(arguments[0], arguments[1], options)) {
    arguments = arguments.subspan(2);
  }
  return arguments.empty();
}

int usage(std::span<const std::string_view> models) {
  std::string names;
  for (const std::string_view model : models) {
    names.append(names.empty() ? "" : "|").append(model);
  }
  std::fprintf(stderr,
               "usage: server [--port 0..65535] [--model %s]\n"
               "Labs 11 and 13 also take --threads N, and lab 12 --backend PORT. Lab 13 takes\n"
               "--site FOLDER, --handshake-ms N, --closing-ms N and --heartbeat-ms N.\n",
               models.empty() ? "iterative|thread|process" : names.c_str());
  return 2;
}

}  // namespace

int run_server(int argc, char** argv, void (*serve)(const Options&),
               std::initializer_list<std::string_view> models) {
  const bool listed = models.size() > 0;
  Options options;
  if (listed) {
    options.model = *models.begin();
  }
  if (!parse(std::span(argv + 1, argv + argc), options) ||
      (listed && !std::ranges::contains(models, options.model))) {
    return usage(models);
  }
  try {
    serve(options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "server: %s\n", error.what());
    return 1;
  }
}

}  // namespace course
