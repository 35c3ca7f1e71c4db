// The page is fixed text, in replay/report/page, around one JSON object that its scripts show.
#include <absl/strings/str_replace.h>
#include <embedded/chart_js.h>
#include <embedded/page_frame.h>
#include <embedded/page_scripts.h>

#include "replay/report/run_json.h"
#include "replay/whatif/print.h"
#include "replay/wording.h"
#include "traces/words.h"

namespace tofrom::report {

void write_html(const Request& request, const File& file) {
  using json_parts::Json;
  const auto& [library, license] = embedded::chart_js;
  const auto& [frame, style] = embedded::page_frame;
  Json data{{"machine", printable(request.machine.name)},
            {"accuracy", whatif::accuracy_of(request.machine)},
            {"causes", whatif::cause_names},
            {"license", license.second}};
  for (std::size_t index = 0; index < request.traces.size(); ++index)
    data["runs"].push_back(json_of_run(analyse(request, index), request.traces.size()));
  // With no `<`, no name can end the element that holds it.
  const std::string text =
      absl::StrReplaceAll(data.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace),
                          {{"<", "\\u003c"}});
  std::string scripts;
  for (const auto& [name, script] : embedded::page_scripts) scripts += script;
  file.write(absl::StrReplaceAll(to_absl(frame.second), {{"/*style*/", to_absl(style.second)},
                                                         {"/*library*/", to_absl(library.second)},
                                                         {"/*scripts*/", scripts},
                                                         {"/*data*/", text}}));
}

}  // namespace tofrom::report
